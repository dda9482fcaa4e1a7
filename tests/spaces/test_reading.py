import pytest
from ConfigSpace import Configuration, ConfigurationSpace, EqualsCondition

from baselines.acband import read_instance_list, read_space
from baselines.formats.template import Template

FORMS = {
    "old.pcs": """lr [2e-5, 0.1] [0.001]l  # A comment.
@1:mode {a, b} [a]
2pass [1, 9] [5]i

Conditionals:
2pass | @1:mode in {b}""",
    "new.pcs": """lr real [2e-5, 0.1] [0.001] log
@1:mode categorical {a, b} [a]
2pass integer [1, 9] [5]
2pass | @1:mode == b""",
    "parameters.txt": """lr "--lr " r,log (2e-5, 0.1)
@1:mode "-m" c ("a", b)
2pass "--p=" i (1, 9) | @1:mode %in% c("b")""",
    "listed.yaml": """hyperparameters:
  - {name: lr, type: uniform_float, lower: 2e-5, upper: 1e-1, log: true}
  - {name: "@1:mode", type: categorical, choices: [a, b]}
  - {name: 2pass, type: uniform_int, lower: 1, upper: 9}
conditions: [{child: 2pass, parent: "@1:mode", type: EQ, value: b}]""",
    "keyed.yaml": """hyperparameters:
  lr: {type: uniform_float, lower: 2e-5, upper: 0.1, log: true, default: 0.001}
  "@1:mode": {type: categorical, choices: [a, b]}
  2pass: {type: uniform_int, lower: 1, upper: 9}
conditions: [{child: 2pass, parent: "@1:mode", type: EQ, value: b}]""",
}


def read(tmp_path, name, text, encoding="utf-8"):
    (tmp_path / name).write_text(text, encoding)
    return read_space(tmp_path / name)


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_form_gives_the_same_space(tmp_path, name, encoding):
    space = read(tmp_path, name, FORMS[name], encoding)
    assert (space["lr"].lower, space["lr"].upper, space["lr"].log) == (2e-5, 0.1, True)
    assert (space["2pass"].lower, space["2pass"].upper, space["2pass"].size) == (1, 9, 9)
    found = {(c["@1:mode"], "2pass" in c) for c in space.sample_configuration(60)}
    assert found == {("a", False), ("b", True)}


def test_irace_s_conditions_and_forbidden_section(tmp_path):
    space = read(
        tmp_path,
        "p.txt",
        'algo "" c (as, mmas, acs)\nls "-l " o (0, 1, 2)\nants "-n " i (1, 9)\n'
        'q "-q " r (0, 1) | !(algo == "as") && (ls > 0 || ants >= 8)\n'
        '[forbidden]\nalgo == "as" & ls != 2\n[global]\ndigits = 4\n',
    )
    for c in space.sample_configuration(300):
        assert ("q" in c) == (c["algo"] != "as" and (c["ls"] != "0" or c["ants"] >= 8))
        assert c["algo"] != "as" or c["ls"] == "2"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("p.pcs", "a [0, 1] [0.5]\nb 0 to 1\n", "line 2"),
        ("p.pcs", "a [0, 1] [7]\n", "line 1"),
        ("p.txt", 'a "-a" r (0, 1)\nb "-b" r (0, 1) | system("ls")\n', "line 2"),
        ("p.txt", 'a "-a" r (0, 1)\nb "-b" i (1, "a")\n', "line 2: the range"),
        ("p.yaml", "- lr\n", "needs the key hyperparameters"),
        ("p.yaml", FORMS["listed.yaml"].replace("conditions", "condition"), "unknown key"),
        ("p.json", "[" * 100_000, "not a ConfigSpace file"),
    ],
)
def test_a_faulty_space_is_refused_with_its_cause(tmp_path, name, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, name, text)


def test_instance_lists(tmp_path):
    paths = [tmp_path / name for name in ("a b.cnf", "c#1.cnf")]
    for path in paths:
        path.touch()
    assert read_instance_list(tmp_path) == list(map(str, paths))
    listed = tmp_path / "list.txt"
    listed.write_text(f"# Mine\r\na b.cnf\r\n\r\n{paths[1]} SAT  # easy\r\n", "utf-8-sig")
    assert read_instance_list(listed) == list(map(str, paths))
    listed.write_text("a b.cnf\nd.cnf\n")
    with pytest.raises(ValueError, match=r"line 2: there is no instance at 'd\.cnf'"):
        read_instance_list(listed)
    listed.write_text("17\n18\n")
    assert read_instance_list(listed) == ["17", "18"]


@pytest.mark.parametrize(
    ("template", "options", "expected"),
    [
        ("--m {@1:mode} --c {2cool} {instance}", {}, "--m a i"),
        ("-c {2cool} -v --c={2cool} {instance}", {}, "-v i"),
        ("{parameters} {instance}", {}, "--@1:mode=a i"),
        ("{parameters}", {"switch": "-{name} {value}"}, "-@1:mode a"),
        ("{parameters}", {"switches": {"@1:mode": "--use mode="}}, "--use mode=a"),
        ("{@1:mode} {parameters} {print$1}", {}, "a {print$1}"),
    ],
)
def test_an_inactive_parameter_takes_its_switch_with_it(template, options, expected):
    space = ConfigurationSpace({"@1:mode": ["a", "b"], "2cool": (0.5, 1.0)})
    space.add(EqualsCondition(space["2cool"], space["@1:mode"], "b"))
    config = Configuration(space, {"@1:mode": "a"})
    found = Template(f"true {template}", **options).arguments(config, {"instance": "i"})
    assert found == ["true", *expected.split()]
