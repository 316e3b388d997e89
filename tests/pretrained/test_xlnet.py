import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
import tf_keras
from tf_keras.src.layers.rnn.gru_lstm_utils import is_cudnn_supported_inputs

from prodcls.config import PAPER_MEMBERS, Settings
from prodcls.errors import UserError
from prodcls.modeling.network import Network
from prodcls.modeling.parts import Parts
from prodcls.modeling.representations import Representation
from prodcls.pretrained import vocabularies
from prodcls.pretrained.backbone import Encoded, Mode, Tokens
from prodcls.pretrained.folder import Pretrained, read_config
from prodcls.pretrained.hub import find_encoder
from prodcls.pretrained.tokenizer import Tokenizer
from prodcls.pretrained.torch_file import read_torch_file
from prodcls.pretrained.weights import load_backbone, save_backbone, save_tf1_backbone
from prodcls.pretrained.xlnet import model_garden
from prodcls.pretrained.xlnet.converter import SUMMARY, list_weights
from prodcls.taxonomy import Taxonomy
from tests.helpers import SAMPLE, STORED, ok, read_csv
from tests.members.building import new_member
from tests.serving import assert_agree, served

TOY = STORED / "toy_xlnet"
EXPECTED = np.load(TOY / "expected.npz")
TOKENS = Tokens(
    *(tf.constant(EXPECTED[k], tf.int32) for k in ("input_ids", "token_type_ids", "attention_mask"))
)
IS_REAL = EXPECTED["attention_mask"] > 0


@pytest.fixture(scope="module")
def toy():
    return find_encoder(str(TOY))


def test_the_hubs_layout_gives_what_transformers_gives(toy):
    encoded, layers = load_backbone(toy).encode(TOKENS, Mode()), EXPECTED["layers"]
    np.testing.assert_allclose(encoded.class_tokens, layers[:, :, -1], atol=1e-5)
    np.testing.assert_allclose(encoded.sequence, layers[-1] * IS_REAL[..., None], atol=1e-5)


def test_the_packed_pass_has_model_gardens_outputs_and_gradients(toy):
    encoder = model_garden.create_encoder(toy.config)
    variables = model_garden.variables_of(encoder)
    assert set(variables) == {weight.name for weight in toy.weights if not weight.optional}
    backbone, weights = load_backbone(toy, variables), encoder.weights
    with tf.GradientTape(persistent=True) as tape:
        outputs = [
            x[IS_REAL] for x in (backbone.encode(TOKENS, Mode()).sequence, encoder(*TOKENS)[0])
        ]
        losses = [tf.sin(output) for output in outputs]
    np.testing.assert_allclose(*outputs, atol=1e-5)
    for pair in zip(*(tape.gradient(loss, weights) for loss in losses), strict=True):
        np.testing.assert_allclose(*map(tf.convert_to_tensor, pair), atol=2e-4)


def test_a_tf1_toy_gives_its_recorded_output(real_data):
    folder = real_data / "checkpoints/xlnet_tiny_tf1"
    config = dataclasses.replace(read_config(folder), attn_type="uni")  # As it was recorded.
    words, types = (np.load(folder / f"{n}_ids.npy").astype(np.int32) for n in ("input", "seg"))
    encoder = load_backbone(
        Pretrained(folder, config, vocabularies.XLNET, (), b"", lower_case=False)
    )
    encoded = encoder.encode(Tokens(words, types, np.ones_like(words)), Mode())
    np.testing.assert_allclose(encoded.sequence, np.load(folder / "empty_output.npy"), atol=1e-5)


def test_the_loader_covers_the_index_of_the_real_xlnet_base(real_data):
    folder = real_data / "checkpoints/xlnet_base_no_weights"
    index = {
        n: tuple(size) for n, size in tf.train.list_variables(str(folder / "xlnet_model.ckpt"))
    }
    for pretraining_only in (
        "global_step",
        "model/lm_loss/bias",
        "model/transformer/mask_emb/mask_emb",
    ):
        del index[pretraining_only]
    assert {w.name: w.shape for w in list_weights(read_config(folder)) if not w.optional} == index


@pytest.mark.parametrize("activation", ["gelu", "gelu_new"])
@pytest.mark.parametrize("save", [save_backbone, save_tf1_backbone])
def test_both_layouts_keep_every_weight(toy, tmp_path, save, activation):
    toy = dataclasses.replace(toy, config=dataclasses.replace(toy.config, ff_activation=activation))
    encoder = load_backbone(toy)
    encoder.variables[f"{SUMMARY}/bias"].assign_add(tf.ones(16))
    save(encoder, toy, tmp_path)
    loaded = load_backbone(find_encoder(str(tmp_path)))
    np.testing.assert_array_equal(*(e.encode(TOKENS, Mode()).pooled for e in (encoder, loaded)))


def test_real_token_ids(real_data):
    pretrained = find_encoder(str(real_data / "checkpoints/xlnet_base_no_weights"))
    products = pd.DataFrame(
        {"name": ["Café  ``Mug''", "Pen"], "description": ["Made in 1999, holds 2,000 ml", ""]}
    )
    tokens = Tokenizer(pretrained, "pair", 32)(products.assign(extra="")).pad(np.arange(2))
    # From XLNetTokenizer of transformers 4.46. The piece `1999,` becomes 2004 and 19.
    name, description = [16868, 17, 12, 9882, 299, 12], [9122, 25, 2004, 19, 3028, 6309, 17, 12813]
    assert tokens.word_ids[0].tolist() == [*name, 4, *description, 4, 3]
    assert tokens.type_ids[0].tolist() == [0] * 7 + [1] * 9 + [2]
    assert tokens.word_ids[1, -5:].tolist() == [5179, 4, 5179, 4, 3]
    assert tokens.mask[1].tolist() == [0] * (len(tokens.mask[0]) - 5) + [1] * 5


@pytest.mark.parametrize("name", ["cnn", "bilstm_cnn", "bigru", "mean"])
def test_left_padding_changes_no_representation(name):
    layer = Representation(Parts.of(name), 4, 0)
    sequence, mask = tf.random.stateless_normal([1, 3, 4], [0, 0]), tf.ones([1, 3], tf.int32)
    padded = tf.pad(sequence, [[0, 0], [2, 0], [0, 0]]), tf.pad(mask, [[0, 0], [2, 0]])
    vectors = (layer(Encoded([], tf.ones([1, 4]), x), m) for x, m in ((sequence, mask), padded))
    np.testing.assert_allclose(*vectors, atol=1e-6)


def test_recurrent_layers_get_masks_that_cudnn_takes(monkeypatch):
    masks, call = [], tf_keras.layers.Bidirectional.call

    def watched(layer, inputs, mask=None, **others):
        masks.append(mask)
        return call(layer, inputs, mask=mask, **others)

    monkeypatch.setattr(tf_keras.layers.Bidirectional, "call", watched)
    encoded = Encoded([], tf.ones([2, 4]), tf.ones([*TOKENS.mask.shape, 4]))
    Representation(Parts.of("bilstm_bigru"), 4, 0)(encoded, TOKENS.mask)
    # Keras's own condition for its cuDNN kernels.
    is_taken = [bool(is_cudnn_supported_inputs(m, False, None)) for m in (TOKENS.mask > 0, *masks)]
    assert is_taken == [False, True, True]


def test_every_representation_gets_gradients_to_every_layer(toy, products):
    variables = model_garden.create_variables(toy.config)
    backbone, taxonomy = load_backbone(toy, variables), Taxonomy(products["path"])
    lowest = [variable for name, variable in variables.items() if "/layer_0/" in name]
    for name in PAPER_MEMBERS:
        network = Network(name, backbone, taxonomy, Settings())
        with tf.GradientTape() as tape:
            losses = network.heads.level_losses(network.represent(TOKENS, Mode()), [0, 1])
        assert all(np.any(gradient) for gradient in tape.gradient(losses, lowest)), name


def test_it_trains_predicts_and_is_exported(tmp_path):
    run, test = tmp_path / "run", SAMPLE / "test.csv"
    flags = {"members": "cnn", "min_held_out": 1, "rounds": 1, "epochs": 8, "learning_rate": 5e-3}
    ok("split", train=SAMPLE / "train.csv", test=test, run_dir=run, encoder=TOY, **flags)
    log = ok("train_fold", run_dir=run, member="cnn", fold=0).err
    losses = [float(line.split("loss ")[1][:5]) for line in log.splitlines() if "loss " in line]
    assert losses[-1] < 0.8 * losses[0]
    ok("vote", run_dir=run)
    ok("predict", model_dir=run, input=test, output=tmp_path / "a.csv")
    ok("export", model_dir=run, output_dir=tmp_path / "served")
    table = served(tmp_path / "served/1", read_csv(test)[["name", "description"]])
    for path in (tmp_path / "a.csv", run / "predictions.csv"):
        assert_agree(table, read_csv(path))


@pytest.mark.parametrize("frozen", [1, 2])
def test_frozen_layers(products, frozen):
    member, stepper = new_member("pooler", TOY, products, frozen_layers=frozen)
    free = set(map(id, stepper.variables))
    fixed = {name for name, v in member.network.backbone.variables.items() if id(v) not in free}
    assert any("lookup_table" in name for name in fixed)
    assert any("layer_0/rel_attn" in name for name in fixed) == (frozen == 2)
    assert not any("transformer/layer_1" in name or "summary" in name for name in fixed)


def test_torchs_zip_format_with_views():
    tensors, whole = read_torch_file(STORED / "zipped.bin"), np.arange(12).reshape(3, 4)
    for name, expected in {"whole": whole, "view": whole.T[1:], "half": whole}.items():
        np.testing.assert_array_equal(tensors[name], expected)


def test_a_torch_file_runs_no_code_and_must_be_whole(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return type(tmp_path).mkdir, (tmp_path / "made",)

    for content in (pickle.dumps(MakesAFolder()), (TOY / "pytorch_model.bin").read_bytes()[:-40]):
        (tmp_path / "a.bin").write_bytes(content)
        with pytest.raises(UserError, match="damaged, or holds more"):
            read_torch_file(tmp_path / "a.bin")
    assert not (tmp_path / "made").exists()
