import pytest

from annotation.browsing import search
from annotation.catalog.entries import store_proteins
from annotation.models.proteins import InterProEntry
from learning.proteins import Protein


@pytest.fixture(autouse=True)
def entries(db):
    made_up = [
        ("Q00001", "LIPA_TEST", "Cold-active lipase", ("Q00010", "Q00011"), False),
        ("Q00002", "LIPB_TEST", "Lipase B", ("Q00011", "Q00001"), True),
        ("Q00003", "KINA_TEST", "Sugar kinase", (), True),
    ]
    store_proteins(
        Protein(
            accession, "MKVLAAGHST", identifier, name, secondary, reviewed=reviewed, interpro=("IPR999001",)
        )
        for accession, identifier, name, secondary, reviewed in made_up
    )
    InterProEntry.objects.filter(pk="IPR999001").update(name="Lipase fold")
    InterProEntry.objects.create(accession="IPR999002", name="Lipase without members")


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("Q00001", "/entry/Q00001/"),  # although it is a secondary accession of Q00002 too
        ("  q00003 ", "/entry/Q00003/"),
        ("kina_test", "/entry/Q00003/"),
        ("q00010", "/entry/Q00001/?via=q00010"),
        ("Q00003-2", "/entry/Q00003/?via=Q00003-2"),
        ("Q00003.4", "/entry/Q00003/?via=Q00003.4"),
        (">sp|Q00003|KINA_TEST", "/entry/Q00003/?via=%3Esp%7CQ00003%7CKINA_TEST"),
        ("ipr999001", "/family/IPR999001/"),
    ],
)
def test_a_term_that_names_one_thing_leads_to_its_page(client, text, address):
    assert client.get("/search/", {"q": text})["Location"] == address


def test_the_entry_page_says_why_another_accession_led_there(client):
    text = client.get("/entry/q00010-2/", follow=True).text
    assert "Q00010 is a secondary accession of Q00001." in text
    assert "Q00010-2 is an isoform." in text
    assert "secondary accession" not in client.get("/entry/Q00003/?via=Q00010").text


@pytest.mark.parametrize("address", ["/search/?q=Q00011", "/entry/Q00011/"])
def test_a_demerged_accession_offers_all_its_entries(client, address):
    text = client.get(address).text
    assert "Q00011 is ambiguous" in text
    assert "/entry/Q00001/" in text
    assert "/entry/Q00002/" in text


def test_an_unknown_accession_offers_the_next_steps(client):
    response = client.get("/entry/p99999/")
    assert response.status_code == 404
    assert "sitepred download accession:P99999" in response.text


@pytest.mark.parametrize("separator", [" ", ",", ", ", ";", "\r\n", "\t", '","'])
def test_a_list_keeps_its_order_and_names_what_is_unknown(separator):
    found = search.search(separator.join(["Q00003", "P99999", "lipa_test", "Q00003", "IPR999001"]))
    assert [(match.term, match.found) for match in found.matches] == [
        ("Q00003", 1),
        ("P99999", 0),
        ("lipa_test", 1),
        ("IPR999001", 1),
    ]


def test_a_list_of_any_length_takes_the_same_queries(client, django_assert_num_queries):
    for length in (2, search.MOST_TERMS):
        with django_assert_num_queries(4):
            assert (
                client.get("/search/", {"q": " ".join(f"Q{n:05}" for n in range(length))}).status_code == 200
            )


def test_a_list_past_the_limit_is_refused(client):
    response = client.get("/search/", {"q": " ".join(f"Q{n:05}" for n in range(search.MOST_TERMS + 1))})
    assert response.status_code == 400
    assert "at most 2,000" in response.text


def test_words_find_reviewed_entries_first_and_families_with_members():
    found = search.search("LIPASE")
    assert [entry.accession for entry in found.entries.rows] == ["Q00002", "Q00001"]
    assert [family.accession for family in found.families] == ["IPR999001"]


def test_a_search_that_stops_early_says_so(client, monkeypatch):
    monkeypatch.setattr(search, "MOST_FOUND", 1)
    response = client.get("/search/", {"q": "lipase"})
    assert len(response.context["results"].entries.rows) == 1
    assert "add a word" in response.text


@pytest.mark.parametrize("pasted", ["MKVLAAGHST" * 5, ">my protein\n" + "mkvlaaghst " * 4 + "mk"])
def test_a_sequence_is_passed_on_to_the_predict_page(client, pasted):
    response = client.get("/search/", {"q": pasted.replace("\n", " ")})
    assert 'action="/predict/"' in response.text
    assert response.context["results"].sequence == pasted


@pytest.mark.parametrize("text", ["", " ", ",,", "\0", "%", "_", "'", "é", "x" * 30 + "1" * 5000])
def test_odd_text_finds_nothing_and_breaks_nothing(client, text):
    response = client.get("/search/", {"q": text, "page": "-1"})
    assert response.status_code == 200
    assert "/entry/" not in response.text
