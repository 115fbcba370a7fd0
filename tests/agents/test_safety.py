"""Nothing in an agent's files runs, and damaged files get one clear error."""

import base64
import io
import json
import os
import pickle
import sys

import gymnasium as gym
import numpy as np
import pytest
import torch
import yaml
from elsewise.agents.loading import BUNDLED, load_agent
from elsewise.agents.storage import can_save, open_agent, save_agent
from elsewise.agents.untrusted import as_array, as_space, unpickle
from elsewise.errors import InputError
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from stable_baselines3 import PPO

from tests.agents.playing import ACTIONS, OBSERVATIONS, assert_plays_as_sb3, play, rewrite_zip, shake


class MakesAFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.fixture
def payload(tmp_path):
    yield MakesAFolder(tmp_path / "ran")
    assert not (tmp_path / "ran").exists()


def set_entry(folder, key, value):
    rewrite_zip(folder / "CartPole-v1.zip", data=lambda content: json.dumps(json.loads(content) | {key: value}))


def pickled(value):
    return {":serialized:": base64.b64encode(pickle.dumps(value)).decode()}


def configure(folder, name="config.yml", **settings):
    (folder / "CartPole-v1" / name).write_text(yaml.dump(settings))


def test_statistics_that_would_run_code(cartpole, payload):
    configure(cartpole, normalize=True)
    (cartpole / "CartPole-v1/vecnormalize.pkl").write_bytes(pickle.dumps(payload))
    with pytest.raises(InputError, match=r"vecnormalize.pkl.*would run code.*mkdir"):
        load_agent(cartpole)


def test_weights_that_would_run_code(cartpole, payload):
    file = io.BytesIO()
    torch.save({"action_net.bias": payload}, file)
    rewrite_zip(cartpole / "CartPole-v1.zip", policy_pth=lambda _: file.getvalue())
    with pytest.raises(InputError, match=r"policy.pth.*could run code"):
        load_agent(cartpole)


@pytest.mark.parametrize("key", ["observation_space", "action_space", "policy_class"])
def test_zip_entries_that_would_run_code(cartpole, payload, key):
    set_entry(cartpole, key, pickled(payload))
    with pytest.raises(InputError, match="would run code"):
        load_agent(cartpole)


@pytest.mark.parametrize("key", ["lr_schedule", "policy_kwargs"])
def test_pickles_that_acting_does_not_need_are_never_read(cartpole, payload, key):
    set_entry(cartpole, key, pickled(payload))
    assert play(load_agent(cartpole), 0)[1] == 500


def test_yaml_that_would_run_code(cartpole, payload):
    (cartpole / "CartPole-v1/config.yml").write_text(f"policy: !!python/object/apply:os.mkdir ['{payload.path}']")
    with pytest.raises(InputError, match=r"config.yml.*could run code"):
        load_agent(cartpole)


def test_a_normalize_setting_is_not_evaluated(cartpole, payload):
    configure(cartpole, normalize=f"dict(norm_obs=False, x=__import__('os').mkdir('{payload.path}'))")
    assert load_agent(cartpole).notes == ()


def test_wrappers_that_write_files_are_left_out(cartpole, payload):
    recorder = {"gymnasium.wrappers.RecordVideo": {"video_folder": str(payload.path)}}
    monitor = {"stable_baselines3.common.monitor.Monitor": {"filename": str(payload.path / "log")}}
    configure(cartpole, env_wrapper=[recorder, monitor])
    assert load_agent(cartpole).make_env.wrappers == ()


@pytest.mark.parametrize("name", ["os.mkdir", "stable_baselines3.common.utils.os", "stable_baselines3.PPO", "mkdir"])
def test_only_wrapper_classes_are_called(cartpole, name):
    configure(cartpole, env_wrapper=name)
    with pytest.raises(InputError, match=r"would run code|no Wrapper class|needs its module"):
        load_agent(cartpole)


OWN_CODE = """
import gymnasium as gym
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

gym.register("Own-v0", "gymnasium.envs.classic_control:CartPoleEnv", max_episode_steps=7)

class Same(gym.Wrapper):
    pass

class Extractor(BaseFeaturesExtractor):
    def __init__(self, space, width, activation):
        super().__init__(space, width)
        self.net = nn.Sequential(nn.Linear(space.shape[0], width), nn.BatchNorm1d(width), activation())

    def forward(self, observations):
        return self.net(observations)
"""


@pytest.fixture
def own_code(tmp_path, monkeypatch):
    (tmp_path / "own_code.py").write_text(OWN_CODE)
    monkeypatch.chdir(tmp_path)
    yield
    sys.modules.pop("own_code", None)
    gym.registry.pop("Own-v0", None)


@pytest.mark.parametrize(
    ("file", "settings"), [("config.yml", {"env_wrapper": "own_code.Same"}), ("args.yml", {"env": "own_code:Own-v0"})]
)
def test_a_module_is_imported_only_if_the_user_names_it(cartpole, own_code, file, settings):
    configure(cartpole, file, **settings)
    with pytest.raises(InputError, match="'own_code' as a trusted module"):
        load_agent(cartpole)
    assert "own_code" not in sys.modules
    save_agent(load_agent(cartpole, trusted_modules=["own_code"]), "stored")
    with pytest.raises(InputError, match="'own_code' as a trusted module"):
        open_agent("stored")
    assert play(open_agent("stored", trusted_modules=["own_code"]), 0)[1] == (7 if "env" in settings else 500)


def test_naming_a_module_in_the_environment_trusts_it(own_code):
    assert play(load_agent("cartpole", "own_code:Own-v0", wrappers=["own_code.Same"]), 0)[1] == 7


@pytest.mark.parametrize("saved_as", ["own_code", "__main__"])
def test_a_features_extractor_of_the_users(own_code, tmp_path, monkeypatch, saved_as):
    monkeypatch.syspath_prepend(tmp_path)
    from own_code import Extractor

    arguments = {"width": 6, "activation": torch.nn.ELU}
    kwargs = {"features_extractor_class": Extractor, "features_extractor_kwargs": arguments}
    model = shake(PPO("MlpPolicy", "Pendulum-v1", policy_kwargs=kwargs))
    model.save("model.zip")
    rewrite_zip("model.zip", data=lambda content: content.replace(b"own_code.", f"{saved_as}.".encode()))
    with pytest.raises(InputError, match=f"{saved_as}.Extractor"):
        load_agent("model.zip", "Pendulum-v1")
    agent = load_agent("model.zip", "Pendulum-v1", trusted_modules=["own_code"])
    actions = assert_plays_as_sb3(agent, model, model.get_env(), seeds=[0], most_steps=20)
    assert can_save(agent)
    save_agent(agent, "stored")
    np.testing.assert_array_equal(play(load_agent("stored", trusted_modules=["own_code"]), 0, 20)[0], actions)


def test_a_function_among_the_policys_settings(tmp_path):
    model = PPO("MlpPolicy", "CartPole-v1", policy_kwargs={"activation_fn": lambda: torch.nn.LeakyReLU(0.3)})
    model.save(tmp_path / "model.zip")
    with pytest.raises(InputError, match="activation_fn is Python code"):
        load_agent(tmp_path / "model.zip", "CartPole-v1")
    assert_plays_as_sb3(load_agent(shake(model)), model, model.get_env())


@pytest.mark.parametrize("share", [0, 0.5, 0.999])
def test_a_truncated_zip(cartpole, share):
    content = (cartpole / "CartPole-v1.zip").read_bytes()
    (cartpole / "CartPole-v1.zip").write_bytes(content[: int(share * len(content))])
    for source in (cartpole, cartpole / "CartPole-v1.zip"):
        with pytest.raises(InputError, match=r"CartPole-v1.zip is not a complete zip"):
            load_agent(source)


def test_a_flipped_bit_in_the_weights(cartpole):
    content = bytearray((cartpole / "CartPole-v1.zip").read_bytes())
    content[len(content) // 2] ^= 1
    (cartpole / "CartPole-v1.zip").write_bytes(content)
    with pytest.raises(InputError, match="CRC"):
        load_agent(cartpole)


LAUGHS = "a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LAUGHS, "more than 100,000 values"),
        ("a: &a [*a]", "config.yml"),
        ("a: [1", "config.yml"),
        ("- a list", "name: value"),
        ("frame_stack: many", "frame_stack should be a whole number"),
        ("frame_stack: 100000000", "frame_stack should be a whole number"),
        ("env_wrapper: [3]", "a wrapper is"),
        ("env_kwargs: {speed: 3}", "speed"),
        ("env_wrapper: gymnasium.wrappers.NormalizeObservation", "statistics"),
        ("vec_env_wrapper: utils.wrappers.VecForceResetWrapper", "not supported"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_settings(cartpole, text, message):
    (cartpole / "CartPole-v1/config.yml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_agent(cartpole)


@given(
    arrays.arrays(arrays.floating_dtypes() | arrays.integer_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)),
    st.integers(3, 5),
    st.sampled_from("CF"),
)
def test_arrays_are_read_as_pickle_reads_them(array, protocol, order):
    value = np.asarray(array, order=order)[()]
    np.testing.assert_array_equal(as_array(unpickle(pickle.dumps(value, protocol), "it")), value)


@pytest.mark.parametrize("space", [*OBSERVATIONS.values(), *ACTIONS.values()])
def test_spaces_are_read_as_pickle_reads_them(space):
    assert as_space(unpickle(pickle.dumps(space), "it")) == space


@given(st.data())
def test_a_cut_pickle_is_an_input_error(data):
    content = next(BUNDLED.glob("pong/*/vecnormalize.pkl")).read_bytes()
    with pytest.raises(InputError):
        unpickle(content[: data.draw(st.integers(0, len(content) - 1))], "it")
