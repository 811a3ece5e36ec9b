import pytest

from kanwu.rules import run_rules
from kanwu.rules.variant import load_variants


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\u2f24家都来\u2f42化馆。", "大家都来文化馆。"),
        ("这位⽤⼾的增⻓很快。", "这位用户的增长很快。"),
        ("這位⽤⼾的⾨票。", "這位用戶的門票。"),
        ("我们去银\ufa08取钱。", "我们去银行取钱。"),
    ],
)
def test_duplicate_code_points_are_unified(correct_text, text, expected):
    assert correct_text(text) == expected


@pytest.mark.parametrize("text", ["这个字的部首是⼝。", "注意“⼈”不是汉字。", "他叫山\ufa11先生。", "海⺡河"])
def test_deliberate_code_points_are_unchanged(correct_text, text):
    assert correct_text(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("报告写于2O23年l0月。", "报告写于2023年10月。"),
        ("报告写于二O二三年。", "报告写于二〇二三年。"),
        ("见第—章和第十—条。", "见第一章和第十一条。"),
        ("我们要统—思想，继续努カ学习。", "我们要统一思想，继续努力学习。"),
    ],
)
def test_misread_characters_are_corrected_for_ocr_only(correct_text, text, expected):
    assert correct_text(text) == text
    assert correct_text(text, source="ocr") == expected


@pytest.mark.parametrize(
    "text", ["这家O2O公司卖H2O和I7处理器，每桶10l。", "见第三—五章。", "从北京—上海的列车——很快。"]
)
def test_ocr_keeps_real_letters_and_dashes(correct_text, text):
    assert correct_text(text, source="ocr") == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("他说话总是直捷了当。", "他说话总是直截了当。"),
        ("公司需要大量人材。", "公司需要大量人才。"),
        ("这种药的主要成份是水。", "这种药的主要成分是水。"),
        ("你不用耽心，他很好。", "你不用担心，他很好。"),
    ],
)
def test_variant_words_are_replaced(correct_text, text, expected):
    assert correct_text(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "请提交个人材料。",
        "这道菜用的是巴沙鱼若干。",
        "丁宁赢了这场比赛。",
        "这项工作原由他负责。",
        "“必恭必敬”是旧的写法。",
        "必恭必敬应写作毕恭毕敬。",
        "他写了《指手划脚的人》。",
        "他對老師必恭必敬，這個計画很好。",
        "客从远方来，展转不相见，枯桑知天风。",
        "见 https://example.com/必恭必敬/ 的说明。",
    ],
)
def test_variant_respects_boundaries_names_and_quotations(correct_text, text):
    assert correct_text(text) == text


def test_variant_table_has_equal_lengths_and_no_chains():
    variants = load_variants()
    assert all(len(form) == len(word) and word not in variants for form, (word, _) in variants.items())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我们认为這个问题很难。", "我们认为这个问题很难。"),
        ("她的頭发很長，這個問題很難。", "她的頭髮很長，這個問題很難。"),
    ],
)
def test_script_is_opt_in(correct_text, text, expected):
    assert correct_text(text) == text
    assert correct_text(text, ["script"]) == expected


@pytest.mark.parametrize(
    "text", ["我们认为这块写着“國”的门牌很旧。", "乾隆的著作在这里。", "這個問題很難，这个问题很难。"]
)
def test_script_keeps_quotations_and_mixed_text(correct_text, text):
    assert correct_text(text, ["script"]) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("正所谓海内存知已，天涯若比邻。", "正所谓海内存知己，天涯若比邻。"),
        ("野火烧不尽，\n春风吹又升。", "野火烧不尽，\n春风吹又生。"),
        ("他相信“天生我才必有用”。", "他相信“天生我材必有用”。"),
        ("舉頭望明月，低頭思故香。", "舉頭望明月，低頭思故鄉。"),
    ],
)
def test_misquoted_verse_is_corrected_below_the_cautious_threshold(correct_text, text, expected):
    assert correct_text(text, ["spelling"]) == expected
    assert all(each.confidence < 0.95 for each in run_rules(text, ["spelling"]).corrections)


@pytest.mark.parametrize(
    "text",
    [
        "远上寒山石径斜，白云深处有人家。",
        "问渠那得清如许，为有源头活水来。",
        "问渠哪得清如许，为有源头活水来。",
        "举头望明月，低头思烤鸭。",
        "举头望明月，低头思故人。",
        "有人把它错写成“低头思故香”。",
    ],
)
def test_other_readings_and_parodies_are_unchanged(correct_text, text):
    assert correct_text(text, ["spelling"]) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("工作人员检査了设备。", "工作人员检查了设备。"),
        ("这个巿场毎天都很热闹。", "这个市场每天都很热闹。"),
        ("请在岀发前领取优惠劵。", "请在出发前领取优惠券。"),
        ("硏究结果已经公布。", "研究结果已经公布。"),
    ],
)
def test_rare_look_alikes_in_common_words_are_replaced(correct_text, text, expected):
    assert correct_text(text, ["spelling"]) == expected
    assert correct_text(text, ["punctuation"]) == text


@pytest.mark.parametrize(
    "text",
    [
        "我们采访了黒木先生。",
        "日本的《毎日新闻》报道了这件事。",
        "他累得有点发苶。",
        "检査的査是异体字。",
        "這個市場毎天都很熱鬧。",
    ],
)
def test_deliberate_rare_characters_are_unchanged(correct_text, text):
    assert correct_text(text) == text
