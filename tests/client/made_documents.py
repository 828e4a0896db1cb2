"""Documents that are built byte by byte, each for one trait of real ones."""

import io
import zipfile
import zlib
from email.message import EmailMessage

HELVETICA = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"
WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
MAIN_PARTS = ("document.xml", "content.xml", "sheet1.xml", "slide1.xml")
BOMB_BYTES = 300 << 20


def stream(content, keys=""):
    return f"<< /Length {len(content)} {keys} >>\nstream\n".encode() + content + b"\nendstream"


def pdf(contents, font=HELVETICA, others=(), page_keys=""):
    """A page for each content stream. The font is object 3, and `others` are numbered from 4."""
    first = 4 + len(others)
    kids = " ".join(f"{first + 2 * number} 0 R" for number in range(len(contents)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(contents)} >>",
    ]
    objects += [font, *others]
    for content in contents:
        resources = f"/MediaBox [0 0 600 800] /Resources << /Font << /F 3 0 R >> >> {page_keys}"
        objects += [f"<< /Type /Page /Parent 2 0 R {resources} /Contents {len(objects) + 2} 0 R >>", content]
    file, table = b"%PDF-1.5\n", "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += b"%d 0 obj\n%b\nendobj\n" % (number, body if isinstance(body, bytes) else body.encode())
    size = len(objects) + 1
    end = f"xref\n0 {size}\n{table}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(file)}\n%%EOF\n"
    return file + end.encode()


def page(operators):
    return stream(f"BT /F 12 Tf 14 TL 72 700 Td {operators} ET".encode())


def composite_font(name, encoding, ordering, keys="", widths=""):
    system = f"/CIDSystemInfo << /Registry (Adobe) /Ordering ({ordering}) /Supplement 0 >>"
    glyphs = f"<< /Type /Font /Subtype /CIDFontType0 /BaseFont /{name} {system} {widths} >>"
    keys += f" /BaseFont /{name} /Encoding /{encoding} /DescendantFonts [{glyphs}]"
    return f"<< /Type /Font /Subtype /Type0 {keys} >>"


def pdf_with_width_ranges(text):
    """Each glyph is placed by itself, and only a range in `/W` says that it reaches the next."""
    font = composite_font("Sans", "Identity-H", "Identity", "/ToUnicode 4 0 R", "/DW 0 /W [32 126 500]")
    letters = b"1 begincodespacerange <0000> <ffff> endcodespacerange "
    letters += b"1 beginbfrange <0020> <007e> <0020> endbfrange"
    return pdf([page(" ".join(f"<{ord(sign):04x}> Tj 6 0 Td" for sign in text))], font, [stream(letters)])


def pdf_in_chinese(text):
    font = composite_font("STSong-Light", "UniGB-UCS2-H", "GB1")
    return pdf([page(f"<{text.encode('utf-16-be').hex()}> Tj")], font)


def pdf_in_hebrew(level, tilted):
    """Two lines, drawn from the left. The second falls by two degrees, as a line of a scan may."""
    font = composite_font("Sans", "Identity-H", "Identity", "/ToUnicode 4 0 R", "/DW 500")
    letters = b"1 begincodespacerange <0000> <ffff> endcodespacerange "
    letters += b"1 beginbfrange <05d0> <05ea> <05d0> endbfrange"
    first, second = (line[::-1].encode("utf-16-be").hex() for line in (level, tilted))
    return pdf([page(f"<{first}> Tj 1 -0.035 0.035 1 72 600 Tm <{second}> Tj")], font, [stream(letters)])


def pdf_with_form(label, value):
    filled = f"/V <feff{value.encode('utf-16-be').hex()}>"
    field = f"<< /Type /Annot /Subtype /Widget /FT /Tx /T (a) /Rect [200 695 400 712] {filled} >>"
    return pdf([page(f"({label}) Tj")], others=[field], page_keys="/Annots [4 0 R]")


def bomb_page():
    packer, spaces = zlib.compressobj(1), b" " * (1 << 20)
    packed = b"".join(packer.compress(spaces) for _ in range(BOMB_BYTES >> 20)) + packer.flush()
    return stream(packed, "/Filter /FlateDecode")


def package(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def docx(paragraphs, header="", xml=""):
    """Its parts have unusual names. A paragraph is its text, and its level in a list of clauses."""

    def related(**targets):
        each = (
            f'<Relationship Id="{kind}" Type="{RELATION}/{kind}" Target="{to}"/>'
            for kind, to in targets.items()
        )
        return f'<Relationships xmlns="{PACKAGE}/relationships">{"".join(each)}</Relationships>'

    def paragraph(text, level=None):
        listed = f'<w:pPr><w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr></w:pPr>'
        return f"<w:p>{'' if level is None else listed}<w:r><w:t>{text}</w:t></w:r></w:p>"

    levels = "".join(
        f'<w:lvl w:ilvl="{level}"><w:start w:val="1"/><w:numFmt w:val="decimal"/>'
        f'<w:lvlText w:val="{label}"/></w:lvl>'
        for level, label in enumerate(["%1.", "%1.%2"])
    )
    body = "".join(paragraph(*each) for each in paragraphs) + xml
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    return package(
        {
            "[Content_Types].xml": f'<Types xmlns="{PACKAGE}/content-types">'
            f'<Override PartName="/text/body.xml" ContentType="{main}"/></Types>',
            "_rels/.rels": related(officeDocument="text/body.xml"),
            "text/_rels/body.xml.rels": related(numbering="lists.xml", header="top.xml"),
            "text/body.xml": f"<w:document {WORD}><w:body>{body}</w:body></w:document>",
            "text/top.xml": f"<w:hdr {WORD}>{paragraph(header)}</w:hdr>",
            "text/lists.xml": f'<w:numbering {WORD}><w:abstractNum w:abstractNumId="0">{levels}'
            '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>',
        }
    )


def zip_bombs(original):
    """Its main part is blown up. The first declares that, and the second lies."""
    file, source = io.BytesIO(), zipfile.ZipFile(io.BytesIO(original))
    texts = [part for part in source.infolist() if part.filename.endswith(MAIN_PARTS)]
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for part in source.infolist():
            with archive.open(part.filename, "w") as copy:
                copy.write(source.read(part))
                copy.writelines([b" " * (1 << 20)] * (BOMB_BYTES >> 20 if part is texts[0] else 0))
    declared, small = ((texts[0].file_size + more).to_bytes(4, "little") for more in (BOMB_BYTES, 0))
    return file.getvalue(), file.getvalue().replace(declared, small)


def mail(body, attachments=(), charset="utf-8", html=None):
    message = EmailMessage()
    message["From"], message["Subject"] = "Packing shed <shed@example.com>", "Crème for the café"
    message.set_content(body, charset=charset)
    if html:
        message.add_alternative(html, subtype="html")
    for name, content in attachments:
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message.as_bytes()
