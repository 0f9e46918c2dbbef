"""Bad input gets one line with its cause, and exit status 2, before any run starts."""

from pathlib import Path

import pytest

from taskselect.files import CONF
from taskselect.method.builtin import builtin_filters

SMALL = ["only=[tumour,diabetes]", "out=out"]


def assert_refused(result, cause):
    assert (result.status, result.out) == (2, "")
    assert result.err.count("\n") == 1
    assert cause in result.err
    assert not Path("out/store.sqlite").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["setups=[baseline,dnn_onyl]"], "did you mean 'dnn_only'"),
        (["study=tabel2"], "did you mean 'table2'"),
        (["study=2024"], "unknown study '2024'"),
        (["optimizer=null"], "unknown optimizer 'null'"),
        (["optimizer=tpe,random"], "add -m"),
        (["sweep"], "put it first"),
        (["optimizer=tpee"], "did you mean 'tpe'"),
        (["repeat=2"], "did you mean 'repeats'"),
        (["budget.second=2"], "budget.second"),
        (["mirror="], "mirror= is empty"),
        (["repeats=two"], "bad value for repeats"),
        (["seed=0,1"], "add -m"),
        (["lengths=[1"], "cannot read"),
        (["--config-dir", "nowhere"], "does not exist"),
        (["--repeats", "2"], "NAME=VALUE"),
    ],
)
def test_a_study(cli, arguments, cause):
    assert_refused(cli(*SMALL, *arguments), cause)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-m", "seed=range(0)"], "no jobs"),
        (["lengths=[[1]]"], "bad value for lengths"),
        (["only=[tumor]"], "did you mean 'tumour'"),
        (["filters=[nrows]"], "did you mean 'n_rows'"),
        (["changes=[[baseline,dnn]]"], "unknown setup 'dnn'"),
        (["changes=[[baseline]]"], "not a pair"),
        (["repeats=0"], "give 1 or more"),
        (["budget.seconds=1", "budget.trials=1"], "give one of"),
        (["budget.seconds=-1"], "positive"),
        (["holdout_sizes=[2]"], "holdout size of 2"),
        (["n_partitions=1000000"], "give 1 to"),
        (["pairing=paired"], "unknown pairing"),
        (["out=file/inside"], "cannot write to the folder"),
    ],
)
def test_a_studys_values(cli, arguments, cause):
    Path("file").touch()
    assert_refused(cli(*SMALL, *arguments), cause)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sweeep"], "did you mean 'sweep'"),
        (["sweep"], "run the study first"),
        (["run", "log=x"], "log= is for"),
        (["verdict", "log=x"], "is required"),
    ],
)
def test_a_command(cli, arguments, cause):
    assert_refused(cli(*arguments), cause)


STUDY = "# @package _global_\nsetups: [own]\ntasks:\n  own: {path: own.csv, %s}\n"
GOOD_STUDY = STUDY % "target: label, positive_class: a"


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("study/own.yaml", STUDY % "target: labl, positive_class: a", "did you mean 'label'"),
        ("study/own.yaml", STUDY % "target: constant, positive_class: a", "one class"),
        ("study/own.yaml", STUDY % "target: label, positive: a", "positive"),
        ("study/own.yaml", "# \udce9", "not UTF-8"),
        ("study/own.yaml", "repeats: [2", "bad YAML"),
        ("setup/own.yaml", "system: {_target_: no.such.System}", "no.such.System"),
        ("setup/own.yaml", "system: {_target_: pathlib.Path}", "subclass"),
        ("setup/own.yaml", "budget_factor: 2", "system"),
        ("setup/own.yaml", "defaults: [baseline, _self_]\nbudget: 2", "unknown option 'budget'"),
        ("setup/own.yaml", "defaults: [baseline, _self_]\nsystem: {families: [dn]}", "'dnn'"),
    ],
)
@pytest.mark.slow
def test_a_users_files(cli, file, text, cause):
    rows = "".join(f"{row},{'ab'[row % 2]},a\n" for row in range(200))
    files = {"own.csv": f"x,label,constant\n{rows}", "study/own.yaml": GOOD_STUDY}
    for name, content in (files | {"setup/own.yaml": "defaults: [baseline]", file: text}).items():
        Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
        Path("mine", name).write_text(content, errors="surrogateescape")
    assert_refused(cli("--config-dir", "mine", "study=own", "out=out"), cause)


def test_the_api_and_the_config_know_the_same_filters():
    from hydra.utils import instantiate
    from omegaconf import OmegaConf

    shipped = {path.stem: instantiate(OmegaConf.load(path)) for path in CONF.glob("filter/*.yaml")}
    assert {name: (type(one), vars(one)) for name, one in shipped.items()} == {
        name: (type(one), vars(one)) for name, one in builtin_filters().items()
    }
