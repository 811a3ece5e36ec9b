"""The edits that `cautious` withholds, because they are often wrong or do the most harm when they are."""

import re

from kanwu.decoding.names import find_name_positions
from kanwu.decoding.resources import DecodingResources
from kanwu.decoding.types import Suggestion
from kanwu.rules.context import RuleContext

_NUMERALS = "〇零一二三四五六七八九十百千万亿两半壹贰叁肆伍陆柒捌玖拾佰仟廿卅"
_NEGATIONS = "不没无非未否勿别莫毋禁免忌"
_HIGH_RISK_CHARACTERS = frozenset(_NUMERALS + _NEGATIONS)
_UNITS = (
    "[千毫微纳厘分公英海立平方]{0,3}[克升米斤里尺寸吨磅顷亩瓦伏安赫焦卡帕秒]|摄氏度|华氏度|个?小时|分钟|个?月|个?工作日|个?百分点"
    "|[美欧日港]?[元圆]|[港台]币|英镑|国际单位|单位|毫摩尔|摩尔|疗程|周岁|个?星期"
    "|[角分块毛成折倍度年日天周岁时点次片粒丸支袋滴贴剂喷瓶盒股份件台套期]"
)
_QUANTITY = re.compile(f"[0-9{_NUMERALS}每/几数][多余]?(?:{_UNITS})")
_AFTER_FIGURE = re.compile("[0-9][.0-9]*[\u4e00-\u9fff]")
# Short quotations, titles and announced names or slogans hold mentioned words, coinages and puns.
_COINAGE = re.compile(
    "[「《'][^「」《》']{1,8}[」》']|(?:[名就]?叫[做作]?|[人戏俗简]称为?|广告[词语]|口号|招牌|名字|写着)[是：]?[\u4e00-\u9fff]{1,6}"
)
_CONTEXT_RADIUS = 8
_MIN_REAL_WORD_CONFIDENCE = 0.97


def is_high_risk_edit(text: str, suggestion: Suggestion, resources: DecodingResources) -> bool:
    """Return whether `suggestion` touches an amount, a negation, a name, a mentioned word or a real word."""
    start, end, replacement = suggestion[:3]
    if _HIGH_RISK_CHARACTERS.intersection(text[start:end] + replacement):
        return True
    if _overlaps(_COINAGE, text, start, end) or RuleContext(text).has_metalanguage(start, end):
        return True
    origin = max(0, start - _CONTEXT_RADIUS)
    context, first, last = text[origin : end + _CONTEXT_RADIUS], start - origin, end - origin
    edited = context[:first] + replacement + context[last:]
    for pattern in (_QUANTITY, _AFTER_FIGURE):
        if _overlaps(pattern, context, first, last) or _overlaps(
            pattern, edited, first, first + len(replacement)
        ):
            return True
    is_uncertain = suggestion.kind != "extra" and suggestion.confidence < _MIN_REAL_WORD_CONFIDENCE
    if is_uncertain and resources.lexicon.is_in_word(context, first):
        return True
    # A repeated word, such as 需要需要, is not a name, whatever it starts with.
    if suggestion.kind == "extra" and last - first > 1:
        return False
    name_positions = find_name_positions(context, resources.character_table, resources.lexicon)
    return not name_positions.isdisjoint(range(first, max(last, first + 1)))


def _overlaps(pattern: re.Pattern[str], text: str, start: int, end: int) -> bool:
    return any(match.start() < end and start < match.end() for match in pattern.finditer(text))
