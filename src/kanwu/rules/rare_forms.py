"""A rare or Japanese character in place of the common one that it resembles. Part of the `spelling` check.

OCR and PDF conversion produce these, as in 巡査 and 毎年. The network has no token for them.
"""

import re
from collections.abc import Iterator

from kanwu.results import Correction
from kanwu.rules.context import RuleContext
from kanwu.text.script import to_simplified

# Each pair is the rare character, then the common one. Model-written. It omits traditional characters,
# which belong to the `script` check, and forms that are usual in names, such as 恵, 徳 and 崎.
_PAIRS = (
    "岀出 査查 毎每 髄髓 挌格 苶茶 劵券 囯国 巿市 晩晚 硏研 増增 呑吞 嚢囊 畧略 亷廉 玆兹 収收 対对 圧压 "
    "歩步 渉涉 帯带 単单 巣巢 黒黑 氷冰 汚污 舎舍 捜搜 挿插 掲揭 渇渴 焼烧 銭钱 験验 検检 剣剑 険险 悪恶 "
    "隠隐 穏稳 猟猎 脳脑 悩恼 営营 労劳 実实 売卖 読读 続续 変变 応应 拡扩 鉱矿 発发 廃废 戦战 弾弹 獣兽 "
    "観观 権权 歓欢 勧劝 経经 軽轻 図图 団团 囲围 伝传 転转 総总 聡聪 釈释 訳译 択择 済济 剤剂 雑杂 両两 "
    "満满 乗乘 剰剩 仏佛 払拂 効效 専专 従从 処处 拠据 壊坏 懐怀 譲让 嬢娘 児儿 圏圈 巻卷 倶俱 値值 兎兔 "
    "冐冒 凖准 吿告 姉姐 尙尚 屛屏 幷并 廹迫 彚汇 徴征 愼慎 戸户 抜拔 捿栖 揑捏 敎教 旣既 曽曾 朶朵 桟栈 "
    "歳岁 浄净 淸清 犠牺 疎疏 眞真 稲稻 窓窗 竝并 縁缘 舗铺 茘荔 莭节 踨踪 郷乡 鄕乡 陥陷 隣邻 靑青 頬颊 "
    "飮饮 鬪斗 麺面 黙默 齢龄 卽即 喩喻 塡填 娯娱 恊协 愽博 憇憩 拝拜 歴历 涙泪 焔焰 甁瓶 絵绘 罸罚 聴听 "
    "胷胸 蔵藏 薬药 覧览 賛赞 軰辈 遅迟 醸酿 鋳铸 闘斗 霊灵 顕显 駆驱 鶏鸡"
)
_COMMON_FORMS = {pair[0]: pair[1] for pair in _PAIRS.split()}
_RARE_CHARACTER = re.compile(f"[{''.join(_COMMON_FORMS)}]")
_CONFIDENCE = 0.9
_RADIUS = 3
_MAX_WORD_COST = 15.0
_KANA = re.compile("[\u3041-\u30ff]|日[本文语]")
_JAPANESE_RADIUS = 30


def find_errors(context: RuleContext) -> Iterator[Correction]:
    for match in _RARE_CHARACTER.finditer(context.text):
        start, end = match.span()
        # A Japanese name or title keeps its own characters.
        is_japanese = _KANA.search(context.get_window(start, end, _JAPANESE_RADIUS))
        if is_japanese or context.is_traditional(start, end) or context.has_metalanguage(start, end):
            continue
        if _forms_common_word(context, start, common := _COMMON_FORMS[match[0]]):
            yield context.make_correction(start, end, common, _CONFIDENCE, "shape")


def _forms_common_word(context: RuleContext, index: int, character: str) -> bool:
    """Return whether `character` at `index` is part of a common word."""
    before = to_simplified(context.get_before(index, _RADIUS))
    lexicon, offset = context.tables.lexicon, 0
    for word in lexicon.segment(before + character + to_simplified(context.get_after(index + 1, _RADIUS)))[0]:
        offset += len(word)
        if offset > len(before):
            break
    return len(word) > 1 and (lexicon.get_cost(word) or _MAX_WORD_COST) < _MAX_WORD_COST
