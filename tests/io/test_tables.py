import io

import openpyxl
import pytest

from prefopt import InputError, PrefoptWarning, read_order

pytestmark = pytest.mark.filterwarnings("ignore::prefopt.PrefoptWarning")

ROWS = [["name", "speed", "cost"], ["café", 1.75, 2], ["NA", 2.5, 3], ["007", 0.5, 10]]
CLEAN = "name,speed,cost\ncafé,1.75,2\nNA,2.5,3\n007,0.5,10\n"
SAVED_FORMS = {
    "clean": CLEAN,
    "european": "\ufeffname;speed;cost\r\ncafé;1,75;2\r\nNA;2,5;3\r\n007;0,5;10\r\n;;\r\n",
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "pipes": CLEAN.replace(",", "|"),
    "stated separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "titled": "Trial results\n\n NAME , Speed , cost \ncafé, 1.75, 2\n\nNA, 2.5, 3\n007, 0.5, 10\n",
    "padded title": "Trial results,,\n,,\n" + CLEAN,
    "margin": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "percent": "name,speed,cost\ncafé,1.75%,2\nNA,2.5%,3\n007,0.5 %,10\n",
    "money": 'name,speed,cost\ncafé,1.75,$2.00\nNA,2.5,$999\n007,0.5,"$1,000.50"\n',
    "grouped": "name;speed;cost\ncafé;1,75;2\nNA;2,5;999\n007;0,5;1.000\n",
    "fractions": "name,speed,cost\ncafé,7/4,−2\nNA,5/2,3e0\n007,1/2,1E1\n",
    "multi-line": 'name,speed,cost,note\ncafé,1.75,2,"two\nlines, here"\nNA,2.5,3,\n007,0.5,10,ok\n',
    "index": ",name,speed,cost\n0,café,1.75,2\n1,NA,2.5,3\n2,007,0.5,10\n",
    "names as index": CLEAN.replace("name", ""),
    "fenced": f"```csv\n{CLEAN}```\n",
    "markdown": "".join(f"|{line}|\n" for line in CLEAN.replace("café", ":--,---,--:\ncafé").replace(",", "|").split()),
    "database shell": CLEAN.replace(",", " | ").replace("café", "----+---+---\ncafé") + "(3 rows)\n",
    "joined": "\ufeff" + CLEAN.replace("007", '\ufeff"Name",Speed,Cost\n007') + "\x1a",
    "header twice": CLEAN.replace("007", "name,speed,cost\n007"),
}


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        page = book.create_sheet(name)
        for row in rows:
            page.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_saved_forms_read_alike(save, form):
    order = read_order(save(SAVED_FORMS[form]))
    assert (order.items, order.covers) == (("café", "NA", "007"), (("NA", "café"),))


def test_workbooks_and_their_sheets(save):
    assert read_order(save(workbook(blank=[], data=[["Title"], [], *ROWS]), "in.xlsx")).covers == (("NA", "café"),)
    path = save(workbook(one=ROWS, two=[["better", "worse"], ["x", "y"]]), "in.xlsx")
    assert read_order(path, sheet="two").covers == (("x", "y"),)
    for options in ({}, {"sheet": "three"}):
        with pytest.raises(InputError, match="'one', 'two'"):
            read_order(path, **options)


def test_a_formula_without_a_value_is_no_empty_cell(save):
    with pytest.raises(InputError, match="row 3: the formula in B3"):
        read_order(save(workbook(data=[["better", "worse"], ["x", "y"], ["z", "=A2"]]), "in.xlsx"))


def test_the_first_pair_is_not_taken_for_a_header(save):
    with pytest.raises(InputError, match="no header"):
        read_order(path := save("fig,kiwi\nkiwi,lime\n"), kind="pairs")
    assert read_order(path, kind="pairs", header_row=1).covers == (("kiwi", "lime"),)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('better,worse\n"Weird Al,b\nc,12"\n', "stray quote"),
        ("better,worse\na,b\n# round 2\nb,c\n", "comment"),
        ("name,id,x\nfig,1,2\nkiwi,2,1\n", "'id' counts as a criterion"),
        ("name\tx\nfig\t1.234\nkiwi\t999\n", "as a decimal"),
    ],
)
def test_a_doubtful_reading_is_announced(save, content, words):
    with pytest.warns(PrefoptWarning, match=words):
        read_order(save(content))


def test_numbers_in_files_are_exact(save):
    order = read_order(save("name,x\na,0.1\nb,1/10\nc,0.10000000000000000001\n"))
    assert order.classes == (("c",), ("a", "b"))


def test_score_options(save):
    path = save("price,model,speed,weight\n5,x,1,9\n4,y,2,\n6,z,3,1\n")
    options = {"id": "Model", "minimize": ["price"]}
    assert read_order(path, columns=["price", "speed"], **options).covers == (("y", "x"),)
    assert read_order(path, missing="drop", **options).items == ("x", "z")
    assert read_order(path, missing="worst", columns=["weight"], id="model", minimize="weight").classes[-1] == ("y",)


def test_the_decimal_mark_settles_an_ambiguous_cell(save):
    path = save("name;x\na;1,234\nb;2\n")
    assert (read_order(path, decimal=",").maximal, read_order(path, decimal=".").maximal) == (("b",), ("a",))


def test_an_ignored_column_is_announced(save):
    with pytest.warns(PrefoptWarning, match="Ignored the column 'note'"):
        read_order(save(SAVED_FORMS["multi-line"]))


def test_pairs_with_relations_and_declared_items(save):
    order = read_order(save("Worse,Better,relation\nb,a,=\nc,a,\nd,a,?\n,1.0,\n01,1,<\n"))
    assert order.items == ("a", "b", "c", "d", "1.0", "1", "01")
    relations = [order.compare(*pair) for pair in [("a", "b"), ("b", "c"), ("a", "d"), ("a", "1.0"), ("1", "01")]]
    assert relations == ["tied", "better", "incomparable", "unasked", "worse"]


def test_kind_overrides_the_guess_and_cycles_can_merge(save):
    assert read_order(save("from,to\n1,2\n2,1\n2,3\n"), kind="pairs", cycles="merge").classes == (("1", "2"), ("3",))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (
            "better,worse\nrock,knife\nx,y\nknife,paper\npaper,rock\n",
            ["cycle", "row 2: 'rock'", "row 4", "row 5", "merge"],
        ),
        ("better,worse,relation\nfig,kiwi,>\nfig,kiwi,=\n", ["cycle", "row 2: 'fig' >", "row 3: 'kiwi' ="]),
        ("better,worse,relation\na,b,>\nb,c,>\nc,a,?\n", ["incomparable", "row 2", "row 3", "row 4"]),
        ("better,worse,relation\na,b,!\n", ["row 2", "'!'"]),
        ("better,worse\na,b\n,c\n", ["row 3", "empty"]),
        ("better,worse\na,b,c\n", ["row 2", "no name"]),
        ("better,worse\n" + "a,b\n" * 300 + "a,b,c\n", ["row 302", "3 cells"]),
        ('better,worse\na,b\n"c,d\ne,f\n', ["row 3", "quotation"]),
        ("better,worse\n", ["empty"]),
        ("name,speed\nfig,1\n\nkiwi,\n", ["row 4", "'kiwi'", "'speed'", "--missing"]),
        ("name,speed\nfig,1\nkiwi,fast\nlime,slow\n", ["row 3", "'fast'", "'speed'"]),
        ("name,speed\nfig,1\nfig,2\n", ["row 3", "'fig'", "row 2"]),
        ("name,x\nfig,1\nkiwi,2\nTotal,3\n", ["row 4", "sums up"]),
        ("x,name\n1,007\n2,fig\n3,kiwi\n", ["row 1", "--id name"]),
        ("name,x,x\nfig,1,2\n", ["two columns"]),
        ("name,x\nfig,5%\nkiwi,7\n", ["row 3", "one unit"]),
        ("name;x\nfig;1,234\n", ["row 2", "--decimal"]),
        ("name;x\nfig;950\nkiwi;1.234\n", ["row 3", "--decimal"]),
        ("name;x\nfig;1,5\nkiwi;2.5\n", ["decimal mark"]),
        ("fig,1,2\nkiwi,2,3\n", ["no header", "--header-row"]),
        ("fig,red,NA,2\nkiwi,green,2,3\n", ["no header"]),
        ("name;x\nfig;950 €\nkiwi;1.234 €\n", ["row 3", "--decimal"]),
        ("name;x\nfig;9\nkiwi;1.234\n", ["row 3", "--decimal"]),
        ("name,x\nTotal,3\nfig,1\nkiwi,2\n", ["row 2", "sums up"]),
        ("name,x\nfig,1\nkiwi,2\nMean,1.5\nStd,0.7\n", ["row 4", "sums up"]),
        ("name,x\nfig,1\nkiwi,2\nAll,3\n", ["row 4", "sums up"]),
        ("better,worse\na,b\nworse,better\nc,b\n", ["row 3", "another order"]),
        ("id,model_a,model_b,winner_model_a\n1,x,y,1\n2,y,z,0\n", ["--as votes"]),
        ("left,right,winner\nTiefling,Elf,tiefling\n", ["row 2", "neither"]),
        ("p,q\nfig,kiwi\n", ["no scores", "--as pairs --columns p,q"]),
        (" \n", ["empty"]),
        (b"\x00\x01\x02,\xff", ["not text"]),
    ],
)
def test_bad_tables_name_file_row_and_remedy(save, content, words):
    with pytest.raises(InputError) as refusal:
        read_order(save(content))
    assert all(word in str(refusal.value) for word in ["in.csv", *words]), refusal.value


@pytest.mark.parametrize(
    ("name", "words"), [("in.wmd", "no preference"), ("in.pdf", "ending"), ("in.xlsx", "workbook")]
)
def test_other_files_are_refused(save, name, words):
    with pytest.raises(InputError, match=words):
        read_order(save("1,2,3", name))
