import numpy as np
import pytest

from kanwu.models.heads import MIN_ERROR_LOGIT
from kanwu.models.network import Network

TEXTS = ["这个问提很难。", "我", "银行的问题，我们走了", "这个问题很难。"]


@pytest.fixture
def model(tiny, tmp_path):
    tiny.linear("exit.expand", 8, 32)
    tiny.linear("exit.contract", 1, 8)
    return tiny.write(tmp_path / "model")


def make_thresholds(text):
    return np.where(np.arange(len(text)) % 2, np.inf, -np.inf)


@pytest.mark.parametrize("precision", ["float32", "float16", "int8"])
def test_only_positions_above_their_threshold_pass_the_last_layer(model, precision):
    """The last layer reads the same keys either way, so the remaining positions are unaffected."""
    network = Network(model, precision)
    results = network.encode(TEXTS, None, list(map(make_thresholds, TEXTS)))
    for actual, full in zip(results, network.encode(TEXTS), strict=True):
        np.testing.assert_allclose(actual.hidden[::2], full.hidden[::2], atol=0.01)
        np.testing.assert_allclose(actual.error_logits[::2], full.error_logits[::2], atol=0.01)
        assert (actual.error_logits[1::2] == MIN_ERROR_LOGIT).all()
        assert (np.abs(actual.hidden - full.hidden)[1::2].max(1, initial=0) > 0.1).all()


def test_exits_do_not_depend_on_the_batch(model):
    network, thresholds = Network(model), [np.full(len(text), -3.0) for text in TEXTS]
    together = network.encode(TEXTS, None, thresholds)
    has_exited = np.concatenate([row.error_logits for row in together]) == MIN_ERROR_LOGIT
    assert 0 < has_exited.mean() < 1
    for text, threshold, expected in zip(TEXTS, thresholds, together, strict=True):
        [alone] = network.encode([text], None, [threshold])
        np.testing.assert_array_equal(alone.hidden, expected.hidden)


def test_thresholds_are_ignored_without_an_exit_head(tiny, tmp_path):
    network = Network(tiny.write(tmp_path / "plain"))
    [actual], [expected] = network.encode(TEXTS[:1], None, [np.full(7, np.inf)]), network.encode(TEXTS[:1])
    np.testing.assert_array_equal(actual.error_logits, expected.error_logits)
