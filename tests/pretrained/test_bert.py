import shutil

import numpy as np
import pytest
import safetensors.numpy
import tensorflow as tf

from prodcls.errors import UserError
from prodcls.pretrained import lean_ops
from prodcls.pretrained.backbone import Mode, Tokens
from prodcls.pretrained.bert import converter, model_garden
from prodcls.pretrained.folder import read_config
from prodcls.pretrained.hub import find_encoder
from prodcls.pretrained.weights import load_backbone
from tests.helpers import BERT_TINY

TOKENS = Tokens(
    tf.constant([[2, 9, 3, 7, 8, 3], [2, 5, 3, 0, 0, 0]]),
    tf.constant([[0, 0, 0, 1, 1, 1], [0, 0, 0, 0, 0, 0]]),
    tf.constant([[1, 1, 1, 1, 1, 1], [1, 1, 1, 0, 0, 0]]),
)


def call(encoder):
    names = ("input_word_ids", "input_type_ids", "input_mask")
    return encoder(dict(zip(names, TOKENS, strict=True)))


def test_bert_tiny_gives_what_transformers_gives():
    encoded = load_backbone(find_encoder(BERT_TINY)).encode(TOKENS, Mode())
    # From transformers' BertModel on the same tokens.
    pooled = [[-1.0, 0.06544, -0.99992, 0.84618], [-1.0, 0.07555, -0.99994, 0.7945]]
    last_token = [-0.93201, -0.30471, -0.67586, -4.20298]
    np.testing.assert_allclose(encoded.pooled[:, :4], pooled, atol=1e-4)
    np.testing.assert_allclose(encoded.sequence[0, -1, :4], last_token, atol=1e-4)


@pytest.mark.parametrize("every_token", [True, False])
def test_the_packed_pass_has_model_gardens_outputs_and_gradients(toy_bert, every_token):
    pretrained = find_encoder(str(toy_bert))
    encoder = model_garden.create_encoder(pretrained.config)
    backbone = load_backbone(pretrained, model_garden.variables_of(encoder))
    assert len(backbone.variables) == len(encoder.weights)
    with tf.GradientTape(persistent=True) as tape:
        ours, theirs = backbone.encode(TOKENS, Mode(), every_token), call(encoder)
        losses = [tf.square(pooled) for pooled in (ours.pooled, theirs["pooled_output"])]
    alone = load_backbone(pretrained).encode(TOKENS, Mode(), every_token)
    np.testing.assert_array_equal(alone.pooled, ours.pooled)
    for first, layer in zip(ours.class_tokens, theirs["encoder_outputs"], strict=True):
        np.testing.assert_allclose(first, layer[:, 0], atol=1e-5)
    if every_token:
        real = TOKENS.mask > 0
        np.testing.assert_allclose(ours.sequence[real], theirs["sequence_output"][real], atol=1e-5)
    for pair in zip(*(tape.gradient(loss, encoder.weights) for loss in losses), strict=True):
        np.testing.assert_allclose(*map(tf.convert_to_tensor, pair), atol=1e-4)


def test_bfloat16_is_close_to_float32(toy_bert):
    encoder = load_backbone(find_encoder(str(toy_bert)))
    exact, rough = (encoder.encode(TOKENS, Mode(dtype=d)).pooled for d in (tf.float32, tf.bfloat16))
    assert 0 < np.abs(exact - rough).max() < 0.02


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropout = lean_ops.Dropout(0.1, tf.constant(7, tf.int64))
    first, second = (dropout(tf.ones([301, 333])).numpy() for _ in range(2))
    assert ((first == 0).mean(), first.mean()) == pytest.approx((0.1, 1), abs=0.005)
    assert (first != second).any()


def test_googles_tf1_layout_loads(real_data):
    folder = real_data / "checkpoints/bert_tiny_tf1"
    encoder = load_backbone(find_encoder(str(folder)))
    stored = tf.train.load_variable(str(folder / "bert_model.ckpt"), "bert/pooler/dense/kernel")
    np.testing.assert_array_equal(encoder.variables["bert/pooler/dense/kernel"], stored)


def test_the_loader_covers_the_index_of_a_real_bert_base(real_data):
    folder = real_data / "checkpoints/bert_base_index"
    config = read_config(folder)
    index = tf.train.list_variables(str(folder / "bert_model.ckpt"))
    released = {name: tuple(size) for name, size in index if name.startswith("bert/")}
    assert {weight.name: weight.shape for weight in converter.list_weights(config)} == released


@pytest.mark.parametrize(("value", "message"), [(None, "lacks"), (np.ones(3, "f"), "has shape")])
def test_a_missing_or_misshapen_weight_is_an_error(toy_bert, tmp_path, value, message):
    file = shutil.copytree(toy_bert, tmp_path / "bert") / "model.safetensors"
    tensors = safetensors.numpy.load(file.read_bytes()) | {"bert.pooler.dense.bias": value}
    safetensors.numpy.save_file({k: v for k, v in tensors.items() if v is not None}, file)
    with pytest.raises(UserError, match=message) as error:
        load_backbone(find_encoder(str(file.parent)))
    assert "pooler.dense.bias" in str(error.value)
