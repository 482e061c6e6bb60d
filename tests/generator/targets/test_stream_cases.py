"""Generated verifiers and readers pass the stream cases of `runwire conformance`."""

from functools import cache

import pytest

from runwire.catalog import built_in_names, load_catalog
from runwire_cli.conformance import CASES
from runwire_generator.conformance import runner
from tests.generator.targets.toolchains import SDK_LANGUAGES, stream_adapters


@cache
def stream_cases(name, test):
    """Making the cases takes longer than answering them, so the languages share them."""
    return CASES[test](load_catalog(name))


@pytest.mark.slow
@pytest.mark.parametrize("language", SDK_LANGUAGES)
def test_the_built_in_catalogs_pass(language, tmp_path):
    names = [name for name in built_in_names() if load_catalog(name).main_envelope.rules.are_any]
    problems = []
    for name, command in zip(names, stream_adapters(language, names, tmp_path), strict=True):
        for test in ("verifier", "reader"):
            cases = stream_cases(name, test)
            passed, failures = runner.run([*map(str, command), test], cases, 60, test)
            problems += [f"{name}: {case and case.name}: {problem}" for case, problem in failures]
            assert passed or failures
    assert not problems, "\n".join(problems[:20])
