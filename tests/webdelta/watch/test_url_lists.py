"""A list of URLs gives the same watch however it was saved."""

import pytest

from webdelta import QueryError, WebdeltaError
from webdelta.watch.definition import definition
from webdelta.watch.secrets import Secrets

A, B = "https://site.test/a", "https://site.test/b?at=1,2;3"


@pytest.fixture
def starts(tmp_path):
    def read(text, encoding="utf-8", name="pages.txt"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return definition(tmp_path / name, {}, Secrets(tmp_path)).starts["a"].values

    return read


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        f"# Ours\n{A}\n\n{B}\n",
        f"url\r\n{A}\r\n{B}",
        f'Adresse\n"{A}"\n"{B}"\n',
        f'url,name\n{A},Café\n"{B}","The ""B"" page,\nin [two] lines"\n',
        f'Nom;Lien;Prix\nO\'Neil;{A};1,5\n;;\nJ.Smith;"{B}";2.5\n',
        f"Our pages, March\n\nname\tPage URL\nA = 1\t {A} \nnone yet\t\nB\t{B}\n",
        f'sep=;\nlogo;URL\nhttps://cdn.test/a;{A}\nhttps://cdn.test/b;"{B}"\n',
        f'{A},The first\n"{B}",Second\n',
        f'1,{A},,\n2,"{B}",,\n',
    ],
)
def test_the_url_column_is_read(starts, text, encoding):
    assert starts(text, encoding) == (A, B)


def test_addresses_without_a_scheme_and_with_commas(starts, tmp_path):
    assert starts("name,site\nA,a.test\nB,localhost:81/b\n") == ("a.test", "localhost:81/b")
    assert starts(f"{A},Home\n{A}2,Next\n", name="pages.csv") == (A, f"{A}2")
    assert starts(f"{A},1\n{A},2\n") == (f"{A},1", f"{A},2")
    assert definition(B, {}, Secrets(tmp_path)).starts["a"].values == (B,)


def test_what_is_unclear_is_refused(starts):
    with pytest.raises(WebdeltaError, match=r"Columns 1 and 2 .* heading url"):
        starts(f"old,new\n{A},{A}2\n")
    with pytest.raises(WebdeltaError, match=r"Line 3.*ask Jo"):
        starts(f"url,name\n{A},A\nask Jo,B\n")
    with pytest.raises(WebdeltaError, match="no URL"):
        starts("url,name\n")
    with pytest.raises(WebdeltaError, match="holds nothing"):
        starts("\n")
    with pytest.raises(QueryError, match="line 1"):
        starts(f'a[ulr] IN (\n"{A}",\n"{B}"\n)\n')
