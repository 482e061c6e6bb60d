import pytest

from runwire_generator.site.manual import heading_of


@pytest.mark.parametrize(
    ("markdown", "title"),
    [
        ("```sh\n# install it\n```\n\n# Use `tune` #\n", "Use tune"),
        ("Tuning\n======\n", "Tuning"),
        ("---\n# a comment\nhide: [toc]\n---\n# Tuning\n", "Tuning"),
        ("## Only a part\n", "page"),
    ],
)
def test_the_title_of_a_page(tmp_path, markdown, title):
    (tmp_path / "page.md").write_text(markdown)
    assert heading_of(tmp_path / "page.md") == title
