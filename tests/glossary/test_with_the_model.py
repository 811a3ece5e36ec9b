def test_a_protected_word_is_never_changed(corrector):
    text = "这个问提很难，我们去图书官看书。"
    assert corrector.with_options(glossary=["问提"]).correct(text).text == "这个问提很难，我们去图书馆看书。"


def test_rules_and_the_models_corrections_come_out_in_order(corrector):
    result = corrector.with_options(glossary={"github": "GitHub", "电邮": "电子邮件"}).correct(
        "github的这个问提很难，请用电邮联系。\nsee github"
    )
    assert result.text == "GitHub的这个问题很难，请用电子邮件联系。\nsee GitHub"


def test_a_near_miss_of_a_listed_term_is_corrected(corrector):
    with_terms = corrector.with_options(glossary=["澄砚科技"])
    assert with_terms.correct("澄燕科技将于下周发布报告。").text == "澄砚科技将于下周发布报告。"
    assert with_terms.correct("澄燕科技將於下週發布報告。").text == "澄硯科技將於下週發布報告。"
