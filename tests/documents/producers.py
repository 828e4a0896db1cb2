"""Has real programs write documents. Each function yields a file, and the text that a reader sees in it."""

import subprocess
from email.message import EmailMessage

import docx
import pptx
import xlsxwriter
from prose import PROSE, RIGHT_TO_LEFT, STEPS, TABLE
from reportlab.pdfgen.canvas import Canvas

ENGLISH = "\n".join(PROSE["en"])
CELLS = " ".join(cell for row in TABLE for cell in row)
NUMBERED = " ".join(f"{number}. {step}" for number, step in enumerate(STEPS, 1))


def run(folder, *command):
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=600)


def libreoffice(files, kind):
    folder, ending = files[0].parent, kind.split(":")[0]
    profile = f"-env:UserInstallation={(folder / '.libreoffice').as_uri()}"
    run(folder, "soffice", profile, "--headless", "--convert-to", kind, "--outdir", ".saved", *files)
    saved = (folder / ".saved" / f"{file.stem}.{ending}" for file in files)
    return [file.rename(folder / f"libreoffice-{file.name.split('-', 1)[1]}") for file in saved]


def page(language, body, style=""):
    direction = "rtl" if language in RIGHT_TO_LEFT else "ltr"
    head = f'<meta charset="utf-8"><style>{style}</style>'
    return f'<!doctype html><html lang="{language}" dir="{direction}">{head}{body}'


def paragraphs(texts):
    return "".join(f"<p>{text}</p>" for text in texts)


def web_pages(folder):
    rows = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in TABLE)
    steps = "".join(f"<li>{step}</li>" for step in STEPS)
    mixed = f"<h1>Orchard report</h1>{paragraphs(PROSE['en'])}<table border=1>{rows}</table><ol>{steps}</ol>"
    columns = "body { columns: 3; text-align: justify; font: 11pt serif }"
    pages = {
        **{code: (page(code, paragraphs(texts)), "\n".join(texts)) for code, texts in PROSE.items()},
        "table-and-list": (page("en", mixed), f"Orchard report {ENGLISH} {CELLS} {NUMBERED}"),
        "columns": (page("en", paragraphs(PROSE["en"] * 12), columns), "\n".join([ENGLISH] * 12)),
    }
    for name, (html, text) in pages.items():
        file = folder / f"source-{name}.html"
        file.write_text(html, encoding="utf-8")
        yield file, text


def chromium(pages):
    for file, text in pages:
        pdf = file.with_name(file.name.replace("source", "chromium")).with_suffix(".pdf")
        options = ["--headless", "--no-sandbox", "--no-pdf-header-footer", "--user-data-dir=.chromium"]
        run(file.parent, "chromium", *options, f"--print-to-pdf={pdf}", file.as_uri())
        yield pdf, text


def word_processors(pages):
    """pandoc writes each page as DOCX and ODT, and LibreOffice saves that DOCX again."""
    files, texts = [], [text for _, text in pages]
    for source, text in pages:
        for ending in (".odt", ".docx"):
            file = source.with_name(source.name.replace("source", "pandoc")).with_suffix(ending)
            run(source.parent, "pandoc", source, "--output", file)
            yield file, text
        files.append(file)
    for kind in ("pdf", "docx", "odt"):
        yield from zip(libreoffice(files, kind), texts, strict=True)


def letter(folder):
    document, file = docx.Document(), folder / "python-letter.docx"
    document.sections[0].header.paragraphs[0].text = "Valley fruit cooperative"
    document.sections[0].footer.paragraphs[0].text = "Registered in the harbour town"
    document.add_paragraph(PROSE["en"][0])
    for step in STEPS:
        document.add_paragraph(step, style="List Number")
    document.save(file)
    text = f"{PROSE['en'][0]} {NUMBERED} Valley fruit cooperative Registered in the harbour town"
    yield file, text
    for kind in ("pdf", "docx", "odt"):
        yield libreoffice([file], kind)[0], text


def typesetters(folder):
    sources = {
        "columns": ("twocolumn", "", PROSE["en"] * 12),
        "accents": ("", "", PROSE["de"] * 3),
        "t1": ("twocolumn", r"\usepackage[T1]{fontenc}\usepackage{lmodern}", (PROSE["en"] + PROSE["de"]) * 4),
    }
    for name, (options, packages, texts) in sources.items():
        body = "\n\n".join(texts)
        start = rf"\documentclass[{options}]{{article}}{packages}\pagestyle{{empty}}\begin{{document}}"
        (folder / f".{name}.tex").write_text(rf"{start} {body} \end{{document}}", encoding="utf-8")
        run(folder, "pdflatex", "-interaction=batchmode", f"-jobname=pdftex-{name}", f"./.{name}.tex")
        yield folder / f"pdftex-{name}.pdf", body
    run(folder, "qpdf", "pdftex-t1.pdf", "--rotate=90", "--flatten-rotation", ".sideways.pdf")
    run(folder, "qpdf", "./.sideways.pdf", "--rotate=270", "qpdf-landscape.pdf")
    yield folder / "qpdf-landscape.pdf", body
    texts = PROSE["en"] * 3
    (folder / ".report.ms").write_text(".2C\n" + "".join(f".PP\n{text}\n" for text in texts))
    run(folder, "sh", "-c", "groff -ms -Tpdf .report.ms > groff-columns.pdf")
    run(folder, "sh", "-c", "groff -ms .report.ms | ps2pdf - ghostscript-columns.pdf")
    yield from ((folder / f"{name}-columns.pdf", "\n".join(texts)) for name in ("groff", "ghostscript"))


def form(folder):
    file, fields = folder / "reportlab-form.pdf", {"Grower": "Hillside orchard", "Variety": "Golden reinette"}
    canvas = Canvas(str(file))
    for row, (name, value) in enumerate(fields.items()):
        canvas.drawString(72, 700 - 50 * row, name)
        canvas.acroForm.textfield(name=name, value=value, x=200, y=690 - 50 * row, width=200, height=24)
    canvas.save()
    yield file, " ".join(f"{name} {value}" for name, value in fields.items())


def slides(folder):
    deck, file = pptx.Presentation(), folder / "python-slides.pptx"
    for title, notes, *_ in PROSE.values():
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.title.text, slide.notes_slide.notes_text_frame.text = title, notes
    deck.save(file)
    text = "\n".join(f"{texts[0]} Notes {texts[1]}" for texts in PROSE.values())
    yield file, text
    yield libreoffice([file], "pptx")[0], text


def spreadsheets(folder):
    """LibreOffice's CSV has the cells as it shows them."""
    file = folder / "xlsxwriter-cells.xlsx"
    numbers = [
        (0.125, "0.0%"),
        (1067, "00000"),
        (1234567.891, "#,##0.00"),
        (-42, "0;(0)"),
        (0.1 + 0.2, "General"),
    ]
    numbers += [
        (19.5, '"$"0.00'),
        (46279, "yyyy-mm-dd"),
        (12345, "0.00E+00"),
        (7, '0" kg"'),
        (5551234, "000-0000"),
    ]
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet("Harvest")
        sheet.set_column(0, 1, 30)
        for row, ((number, code), texts) in enumerate(zip(numbers, PROSE.values(), strict=False)):
            sheet.write(row, 0, texts[0])
            sheet.write(row, 1, number, book.add_format({"num_format": code}))
    shown = libreoffice([file], "csv:Text - txt - csv (StarCalc):9,34,76")[0]
    text = shown.read_text(encoding="utf-8")
    yield from ((saved, text) for saved in (file, shown))
    for kind in ("xlsx", "xls", "ods"):
        yield libreoffice([file], kind)[0], text


def mails(folder, attachments):
    for charset, code in (("utf-8", "ko"), ("iso-8859-1", "de"), ("koi8-r", "ru"), ("iso-2022-jp", "ja")):
        mail, (subject, body) = EmailMessage(), PROSE[code]
        mail["Subject"] = subject
        mail.set_content(body, charset=charset)
        mail.add_alternative(paragraphs([body]), subtype="html")
        for file, _ in attachments:
            mail.add_attachment(file.read_bytes(), "application", "octet-stream", filename=file.name)
        file = folder / f"python-{charset}.eml"
        file.write_bytes(mail.as_bytes())
        yield file, "\n".join(["Subject", subject, body, *(text for _, text in attachments)])


def produce(folder):
    pages, forms, letters = list(web_pages(folder)), list(form(folder)), list(letter(folder))
    return [
        *pages,
        *chromium(pages),
        *word_processors(pages),
        *letters,
        *typesetters(folder),
        *forms,
        *slides(folder),
        *spreadsheets(folder),
        *mails(folder, [forms[0], letters[0]]),
    ]
