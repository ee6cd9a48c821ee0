"""Every sentence is in the catalogues, and no output leaves one in English."""

import ast
import html
import re
import runpy
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import openpyxl
import pandas as pd
import pytest
from babel.dates import get_month_names
from matplotlib.text import Text
from typer.testing import CliRunner

import geoposs
from geoposs.cli import app
from geoposs.display.answers.catalogue import QUESTIONS, asked
from geoposs.display.answers.printing import printed
from geoposs.display.wording import Naming, caption_of, date_in_words, money, percent
from geoposs.language import catalogue, say_count, speaking, translated

pytestmark = pytest.mark.filterwarnings("ignore::geoposs.GeopossWarning")

ROOT = Path(__file__).parents[2]
DISPLAY = ROOT / "geoposs" / "display"
OTHERS = ["fr", "es"]
#: These write for a paper, in English.
FOR_PAPERS = ("methods.py", "form_methods.py", "study.py")
#: What these are given stays English, or is translated by them.
UNSPOKEN = re.compile(r"say|say_count|phrase|warn|log\.\w+|\w+Error|Layer|re\.\w+")
#: Texts that look like words, and are none of a reader's sentences.
NOT_WORDS = {
    *("Axes", "Valuation", "Consolas", "General", "History", "Last Resort", "Mono", "Sans"),
    *("Feature", "FeatureCollection", "OpenStreetMap Mapnik", "upper left", "scale bar"),
    *("Naming", "Style", "offset points", "{} km"),
    *("there are none", "row {} is not one", " Did you mean {}?"),  # parts of errors
    *("(no homes)", "'(no homes)'", "(title {})", "value group"),
    *("high among high", "high among low", "low among high", "low among low", "not significant"),
}


def placeholders(text):
    return sorted(set(re.findall(r"\{[^}]*\}", text)))


def forms(texts):
    return [texts] if isinstance(texts, str) else list(texts)


@pytest.fixture(scope="module")
def said():
    return set(runpy.run_path(str(ROOT / "docs" / "make_catalogues.py"))["messages"]())


@pytest.mark.parametrize("language", OTHERS)
def test_every_message_is_translated_with_its_placeholders(said, language):
    messages = [each for each in catalogue(language) if each.id]
    assert {each.id for each in messages} == said, "Run python docs/make_catalogues.py"
    for message in messages:
        assert not message.fuzzy
        for english, text in zip(forms(message.id), forms(message.string), strict=True):
            assert text and placeholders(text) == placeholders(english), english
            words = re.findall(r"[A-Za-z]{3,}", re.sub(r"\{[^}]*\}", "", english))
            assert text != english or len(words) < 2, english
    assert "by a language model" in catalogue(language).header_comment


def unspoken(node):
    """The texts that read as words, outside errors, docstrings and the catalogues."""
    is_passed = isinstance(node, ast.Call) and UNSPOKEN.fullmatch(ast.unparse(node.func))
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if is_passed and ast.unparse(node.func).startswith("say"):
        yield from (text for each in node.keywords for text in unspoken(each))
    elif isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str):
        parts = getattr(node, "values", [node])
        text = "".join(
            str(each.value) if isinstance(each, ast.Constant) else "{}" for each in parts
        )
        is_code = re.search(r"[_=<>|;\\]|\w\(|[A-Z]{3}|^(True|False|None)$", text)
        if not is_code and re.search(r"^[A-Z][a-z]+\b|[a-z}] [a-z]{2}|[a-z]{2} [a-z{]", text):
            yield text
    elif not (is_passed or is_docstring or isinstance(node, ast.Assert)):
        yield from (text for each in ast.iter_child_nodes(node) for text in unspoken(each))


def test_no_sentence_of_the_source_bypasses_the_catalogues():
    planted = 'def f(n):\n    "A docstring."\n    return say("Sold"), "Price", f"{n} more rows"'
    assert list(unspoken(ast.parse(planted))) == ["Price", "{} more rows"]
    found = {
        (path.name, text)
        for path in DISPLAY.rglob("*.py")
        if path.name not in FOR_PAPERS
        for text in unspoken(ast.parse(path.read_text("utf-8")))
        if text not in NOT_WORDS
    }
    assert found == set()


def test_no_sentence_of_the_page_bypasses_the_catalogues():
    found = []
    for path in (DISPLAY / "page").rglob("*.js"):
        code = re.sub(r"/\*.*?\*/|(?<![:\"`])//[^\n]*", "", path.read_text("utf-8"), flags=re.S)
        code = re.sub(r'(say|sayCount)\("[^"]+"(, "[^"]+")?|class: "[^"]+"', "", code)
        found += re.findall(r'[(\[ ]["`]((?:[A-Z][a-z]+|[a-z]+) [a-z]+ [^"`]*)["`]', code)
    for path in (DISPLAY / "page").rglob("*.html"):
        markup = re.sub(r"\{\{.*?\}\}|\{%.*?%\}", "", path.read_text("utf-8"), flags=re.S)
        found += re.findall(r'(?:label|placeholder|title)="([^"]+)"', markup)
        found += re.findall(r"[A-Za-z][a-z]+", re.sub(r"<[^>]*>", " ", markup))
    assert found == ["m million millions"]  # what a budget may be typed with


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", "flat of 53.5 m² (1 room)|31 December 2024|1,230,000 EUR|12.5%|0 sales"),
        ("fr", "appartement de 53,5 m² (1 pièce)|31 décembre 2024|1 230 000 €|12,5 %|0 vente"),
        (
            "es",
            "piso de 53,5 m² (1 habitación)|31 de diciembre de 2024|1.230.000 €|12,5 %|0 ventas",
        ),
    ],
)
def test_plurals_dates_numbers_and_money_follow_the_locale(language, expected):
    home = {"dwelling_type": "Appartement", "area": 53.5, "nombre_pieces_principales": 1.0}
    with speaking(language):
        found = [Naming().home(home), date_in_words("2024-12-31"), money(1_234_567, "EUR")]
        found += [percent(0.125), say_count("{count} sale", "{count} sales", 0)]
    assert " ".join("|".join(found).split()) == expected


def test_a_stored_text_keeps_its_numbers_and_a_users_text_stays_as_it_is():
    with speaking("es"):
        assert translated("Dwellings from 1919 to 1945") == "Viviendas de 1919 a 1945"
        stored = "2.5 times dearer than like homes, where 'a.b' is '1,5'"
        assert translated(stored).startswith("2,5 veces") and "'a.b' es '1,5'" in translated(stored)
        for own in ("{count} sale", "{0}", "My 3 trees", "", None):
            assert translated(own) == own
    assert translated("Building height") == "Building height"


def test_an_unknown_language_is_refused_and_errors_stay_english(valuation, tmp_path):
    with pytest.raises(geoposs.InputError, match="one of en, fr, es; got 'de'"):
        valuation.to_report(tmp_path / "report.html", language="de")
    with pytest.raises(geoposs.InputError, match="no column 'nothing' to map"):
        valuation.plot("nothing", language="fr")
    assert "Typical value" in repr(valuation) and list(tmp_path.iterdir()) == []


def test_english_needs_no_babel():
    program = """import sys, geoposs.display.answers.printing, geoposs.display.wording as w
w.date_in_words("2024-01-01"), w.money(1e5, "EUR"), w.percent(0.5), w.between("1", "2")
assert "babel" not in sys.modules"""
    subprocess.run([sys.executable, "-c", program], check=True)


def words_in(*texts):
    return set(re.findall(r"[^\W\d_]{2,}", " ".join(map(str, texts)).lower()))


@pytest.fixture(scope="module")
def english_in(valuation, town):
    """The words of a text that are neither in the French catalogue nor the user's own."""
    french = [
        re.sub(r"\{[^}]*\}", " ", t) for m in catalogue("fr") if m.id for t in forms(m.string)
    ]
    months = [
        name
        for width in ("wide", "abbreviated")
        for name in get_month_names(width, locale="fr").values()
    ]
    known = words_in(*french, *months, *town.streets["name"].unique(), "west east")

    def left(text, columns=()):
        text = re.sub(r"\w+_\w+|'[^' ]+'", " ", text)  # the names of columns and layers
        return words_in(text) - known - words_in(*columns)

    assert left("Eight streets, huit rues") == {"eight", "streets"}
    return left


@pytest.fixture(scope="module")
def answers(valuation, town, halves):
    v, homes, districts = valuation, town.sales.head(3), halves({"name": ["West", "East"]})
    lower = v.streets.assign(fabric_height=v.streets["fabric_height"] / 2)
    middle, poss = v.streets.iloc[[len(v.streets) // 2]][["geometry"]], v.streets.poss
    return [
        *(v.homes(homes.drop(columns="area")), v.comparables(homes), v.under(3e5)),
        *(v.summarise(districts), v.index(), v.change("2021-06-30", by=districts)),
        *(v.partition(), v.partition("scale"), v.drivers(), v.drivers(among="dwelling_type")),
        *(v.curve("fabric_height"), v.curve("dwelling_type"), v.reasons(), v.reasons(3)),
        *(v.reasons(homes=homes.head(1)), v.what_if(lower), v.compare(v.at("2023-01-01"))),
        v.impact(middle, "2022-01-01", within=300, placebos=19),
        geoposs.ratio_study(v, "price", sales=town.sales),
        *(poss.deciles(), kinds := poss.types(3), poss.profiles(kinds)),
    ]  # fmt: skip


def texts_of(ax):
    ax.figure.draw_without_rendering()  # outside the call that chose the language
    plt.close(ax.figure)
    return " ".join(each.get_text() for each in ax.figure.findobj(Text))


def test_no_figure_or_printed_answer_has_an_english_word(valuation, answers, english_in):
    left = {}
    for at, answer in enumerate(answers):
        name = asked(answer)
        left[at, name] = english_in(texts_of(valuation.plot(answer, language="fr")))
        if QUESTIONS[name].printed:
            with speaking("fr"):
                text = printed(answer, caption_of(valuation.summary, valuation.parameters))
            left[at, name] |= english_in(text, [*answer, *answer.index.names, "segments metric"])
    poss = valuation.streets.poss
    for name, ax in {
        "value": valuation.plot(language="fr"),
        "segment": valuation.plot(segment=3, language="fr"),
        "moran": poss.plot_moran(language="fr"),
        "clusters": poss.plot_clusters(language="fr"),
        "shap": poss.plot_shap_summary(valuation.model, language="fr"),
    }.items():
        left[name] = english_in(texts_of(ax))
    assert {name: words for name, words in left.items() if words} == {}


def test_no_report_sheet_or_workbook_has_an_english_word(valuation, town, english_in, tmp_path):
    valuation.to_report(tmp_path / "report.html", homes=[], language="fr")
    page = (
        (tmp_path / "report.html").read_text("utf-8").partition("<body")[2].partition("<script")[0]
    )
    text = html.unescape(re.sub(r"<[^>]*>|^[^>]*>", " ", page))
    assert english_in(text, valuation.parameters["versions"]) == set()
    assert "Traduit de l" in text

    with plt.rc_context({"svg.fonttype": "none"}):
        valuation.to_sheet(tmp_path / "sheet.svg", town.sales.head(1), language="fr")
    texts = re.findall(r"<text[^>]*>([^<]+)", (tmp_path / "sheet.svg").read_text("utf-8"))
    assert len(texts) > 50 and english_in(html.unescape(" ".join(texts))) == set()

    valuation.to_excel(tmp_path / "value.xlsx", language="fr")
    book = openpyxl.load_workbook(tmp_path / "value.xlsx")
    about = [row[0] or "" for row in book["À propos"].values]
    assert english_in(" ".join([*book.sheetnames, *about])) == set()
    assert "value_money" in next(book["tronçons"].values)


def test_commands_speak_the_language_and_store_the_same_figures(valuation, english_in, tmp_path):
    valuation.to_gpkg(stored := tmp_path / "value.gpkg", language="es")
    again = geoposs.read_gpkg(stored)
    assert repr(again) == repr(valuation)
    assert again.streets["leading_reason"].tolist() == valuation.streets["leading_reason"].tolist()
    line = ["under", str(stored), "300000", "-o", str(tmp_path / "under.csv"), "--language", "fr"]
    result = CliRunner().invoke(app, line)
    assert "Où le prix typique est inférieur à 300 000" in " ".join(result.output.split())
    assert english_in(result.output.replace(line[4], ""), ["segments"]) == set()
    verdicts = pd.read_csv(tmp_path / "under.csv")["verdict"].dropna()
    assert np.isin(verdicts, ["surely", "possibly", "surely not"]).all()
