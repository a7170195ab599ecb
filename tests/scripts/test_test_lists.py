from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]


def test_every_file_of_cxx_tests_is_built():
    """One that its folder does not list is neither run nor linted, and nothing else would say so."""
    files = list(TESTS.rglob("*_test.cc"))
    assert files
    assert [file for file in files
            if file.name not in (file.parent / "CMakeLists.txt").read_text().replace(")", " ").split()] == []
