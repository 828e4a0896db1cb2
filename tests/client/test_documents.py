"""Each format of a workbook's documents, whole and broken, through the official Python MCP client."""

from pathlib import Path

import made_documents as made
import pytest
from mcp import Client

pytestmark = pytest.mark.anyio
FIXTURES = Path(__file__).parents[1] / "fixtures"
SAVED = {
    file.name: file.read_bytes()
    for folder in ("documents", "formats")
    for file in (FIXTURES / folder).iterdir()
}
BUYERS = "[sheet Buyers]\nTown | Postcode | Share | Due\nQuayside | 01067 | 12.5% | "
PAGE = """<script>Buy now</script><p style="display: none">Buy now</p><section>See <a href="/prices">the
<b>price</b> list</a> &amp; caf&eacute;</section><section>Steps</section><ol start=3><li><p>Pick</ol>
<table><tr><th>Fruit<th>Crates<tr><td><p>Sloe<td><p>4<tfoot><tr><td><td>12</table>"""
MARKED_UP = """<w:tbl><w:sdt><w:sdtContent><w:tr><w:tc><w:p><w:r><w:t>A</w:t><w:noBreakHyphen/><w:t>7</w:t>
</w:r></w:p></w:tc><w:tc><w:p><w:r><w:ruby>
<w:rt><w:r><w:t>とう</w:t></w:r></w:rt><w:rubyBase><w:r><w:t>東</w:t></w:r>
</w:rubyBase></w:ruby></w:r></w:p></w:tc></w:tr></w:sdtContent></w:sdt></w:tbl>"""
ANAGRAMS = ("פרס", "ספר")
TURNED = "0 1 -1 0 99 72 Tm (One) Tj ( line) Tj 0 -14 Td (Another) Tj"


def researcher(home, documents):
    home.config.write_text("default_persona = 'researcher'\nsearch.embeddings = false")
    folder = home.config.parent / "data/workbook/workbooks/all/documents"
    folder.mkdir(parents=True)
    (folder.parent / "workbook.json").write_text('{"id": "all", "name": "All"}')
    for name, content in documents.items():
        (folder / name).write_bytes(content)
    return Client(home.serve("--workspace", home.repo("app")), read_timeout_seconds=600)


async def data(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return result.structured_content


async def grep(client, pattern):
    while "still being read" in str(result := await data(client, "rag_grep", pattern=pattern)):
        pass
    return result


async def test_a_document_reads_as_its_reader_sees_it(home):
    clauses = [("Lease", 0), ("Payment", 0), ("Rent is due.", 1), ("A late payment costs extra.", 1)]
    split = made.page("(A well-known irri-) Tj (gation plan is well-) ' (known here) '")
    expected = {
        "ranges.pdf": (made.pdf_with_width_ranges("frost harms pears"), "[page 1]\nfrost harms pears"),
        "chinese.pdf": (made.pdf_in_chinese("果园的霜冻"), "[page 1]\n果园的霜冻"),
        "split.pdf": (made.pdf([split]), "[page 1]\nA well-known irrigation\nplan is well-known\nhere"),
        "form.pdf": (made.pdf_with_form("Grower", "Müller farm"), "Müller farm"),
        "typeset.pdf": (None, "H2O and CO2 emissions1 rose by 3 m2 in café crème garçon škoda"),
        "hebrew.pdf": (None, "האגודה נטעה השנה ארבעים עצי זית חדשים ליד הכפר הישן."),
        "kerned.pdf": (None, "המסיק מתחיל בסתיו והחקלאים מעבירים את הפרי לבית הבד לפני הגשמים."),
        "anagrams.pdf": (made.pdf_in_hebrew(*ANAGRAMS), "\n".join(ANAGRAMS)),
        "clauses.docx": (
            made.docx(clauses, "Draft"),
            "2.1 Rent is due.\n2.2 A late payment costs extra.\nDraft",
        ),
        "form.docx": (made.docx([], xml=MARKED_UP), "A-7 | 東"),
        "turned.pdf": (made.pdf([made.page(TURNED)], page_keys="/Rotate 90"), "One line\nAnother"),
        "export.xls": (b"<table><tr><td>Sloe<td>4", "Sloe | 4"),
        "stub.eml": (made.mail("See the other version.", html="<p>Invoice <b>47</b>"), "Invoice 47"),
        "report.odt": (None, "Row | Loss\nNorth | 12"),
        "buyers.xlsx": (None, BUYERS + "14 September 2026 (2026-09-14)"),
        "buyers.ods": (None, BUYERS + "14 September 2026"),
        "buyers.xls": (None, BUYERS + "2026-09-14"),
        "misnamed.xls": (SAVED["buyers.xlsx"], BUYERS),
        "cider.pptx": (
            None,
            "season\nBarrels | 18\n\n[slide 2]\nPressing\n"
            "a) Wash the quinces\nb) Fill the vats\n[Notes]\nMention",
        ),
        "page.html": (
            PAGE.encode(),
            "See the price list & café\nSteps\n3. Pick\nFruit | Crates\nSloe | 4\n | 12",
        ),
        "note.eml": (made.mail("Grüße", charset="iso-8859-1"), "Subject: Crème for the café\nGrüße"),
        "padded.csv": (b"Fruit,Crates\nSloe\0,4", "Sloe | 4"),
        "mention.md": (b"Such files start with %PDF-1.5.", "Such files"),
    }
    documents = {name: content or SAVED[name] for name, (content, _) in expected.items()}
    async with researcher(home, documents) as client:
        hidden = await grep(client, "Buy now")
        assert (hidden["results"], hidden.get("problems")) == ([], None)
        for name, (_, text) in expected.items():
            assert text in (await data(client, "rag_read_file", workbook_id="all", file_path=name))["content"]


async def test_a_hit_cites_its_slide_sheet_page_and_attachment(home):
    inner = made.mail("The borrowed ladder", [("cider.pptx", SAVED["cider.pptx"])])
    attached = [(name, SAVED[name]) for name in ("report.pdf", "buyers.xls", "encrypted.pdf")]
    documents = {
        "cider.pptx": SAVED["cider.pptx"],
        "mail.eml": made.mail("Hi", [*attached, ("old.eml", inner)]),
    }
    async with researcher(home, documents) as client:

        async def places(pattern):
            hits = (await grep(client, pattern))["results"]
            return [
                {key: hit[key] for key in ("page", "slide", "sheet", "attachment") if key in hit}
                for hit in hits
            ]

        assert await places("apricots") == [{"page": 2, "attachment": "report.pdf"}]
        assert await places("01067") == [{"sheet": "Buyers", "attachment": "buyers.xls"}]
        assert await places("borrowed") == [
            {"slide": 2},
            {"attachment": "old.eml"},
            {"slide": 2, "attachment": "cider.pptx of attachment old.eml"},
        ]
        [problem] = (await grep(client, "Hi"))["problems"]
        assert "attachment encrypted.pdf cannot be read: it is encrypted" in problem


def broken_documents():
    """Each with what its problem must say."""
    for ending in ("docx", "xlsx", "pptx", "odt", "ods", "xls", "pdf"):
        # All three new Office formats are encrypted into the same container.
        yield f"encrypted.{ending}", SAVED.get(f"encrypted.{ending}", SAVED["encrypted.docx"]), "encrypted"
    yield "encrypted.eml", b"Subject: x\nContent-Type: application/pkcs7-mime\n\nMIIB", "encrypted"
    for name in (
        "report.docx",
        "buyers.xlsx",
        "cider.pptx",
        "report.odt",
        "buyers.ods",
        "buyers.xls",
        "report.pdf",
    ):
        yield f"cut-{name}", SAVED[name][: len(SAVED[name]) * 2 // 3], "Save it again"
        if SAVED[name].startswith(b"PK"):
            honest, lying = made.zip_bombs(SAVED[name])
            yield f"bomb-{name}", honest, "unpacks to more"
            yield f"lying-bomb-{name}", lying, ""
    yield "cut.eml", made.mail("Hi", [("a.txt", b"plums " * 99)])[:-200], "cut off"
    yield "scanned.pdf", SAVED["scanned.pdf"], "OCR"
    yield "scanned.docx", made.docx([]), "OCR"
    yield "latin.html", "<p>café".encode("cp1252"), "not UTF-8"
    yield "latin.eml", "Subject: x\n\ncafé".encode("cp1252"), "charset"


async def test_a_broken_document_is_named_and_the_rest_are_searched(home):
    broken = list(broken_documents())
    pages = [made.page("(First medlar) Tj"), made.bomb_page(), made.page("(Last medlar) Tj")]
    documents = {name: content for name, content, _ in broken} | {"pages.pdf": made.pdf(pages)}
    async with researcher(home, documents) as client:
        hits = (await grep(client, "st medlar"))["results"]
        assert [(hit["filename"], hit["page"]) for hit in hits] == [("pages.pdf", 1), ("pages.pdf", 3)]
        for name, _, cause in [*broken, ("pages.pdf", None, ": 2.")]:
            result = await client.call_tool("rag_read_file", {"workbook_id": "all", "file_path": name})
            [problem] = [result.content[0].text] if result.is_error else result.structured_content["problems"]
            assert name in problem and cause in problem.split(":", 1)[1], problem
