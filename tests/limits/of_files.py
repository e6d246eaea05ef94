"""The limits on files."""

import gzip
import io
import zipfile

from trial import KIB, MIB, Limit, Trial, each, reading
from workbook import RELATION, relations

KEYED = 'key = ["a"]'


def in_fields(form: str, size: int) -> str:
    """Five fields, each of them under its own limit, that with their forms have `size` bytes."""
    room = size - len(each(form.replace("@", ""), 5, ""))
    return "".join(form.replace("#", str(n)).replace("@", "x" * (room // 5 + (n < room % 5))) for n in range(5))


def workbook(rows: str, strings: str = "") -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as book:
        book.writestr("_rels/.rels", relations({"officeDocument": "book.xml"}))
        book.writestr("_rels/book.xml.rels", relations({"worksheet": "sheet.xml", "sharedStrings": "strings.xml"}))
        sheets = '<sheets><sheet name="S" r:id="worksheet"/></sheets>'
        book.writestr("book.xml", f'<workbook xmlns:r="{RELATION}">{sheets}</workbook>')
        book.writestr("sheet.xml", f"<worksheet><sheetData>{rows}</sheetData></worksheet>")
        book.writestr("strings.xml", f"<sst>{strings}</sst>")
    return file.getvalue()


def sheet_row(cells: str) -> str:
    return "<row>" + "".join(f'<c t="inlineStr"><is><t>{cell}</t></is></c>' for cell in cells.split(",")) + "</row>"


def rows_of_size(size: int) -> bytes:
    return (b"x" * (KIB - 1) + b"\n") * (size // KIB) + b"x" * (size % KIB)


def zipped(size: int) -> Trial:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", rows_of_size(size))
    return reading("a.zip", file.getvalue(), 'member = "a.csv", header = false, columns = ["a"]')


def gzipped(size: int) -> Trial:
    whole, rest = divmod(size, 16 * MIB)
    content = gzip.compress(rows_of_size(16 * MIB)) * whole + gzip.compress(rows_of_size(rest))
    return reading("a.csv.gz", content, 'header = false, columns = ["a"]')


def checksummed(size: int) -> Trial:
    trial = reading("a.csv", "a", 'checksum = "sums"')
    trial.files["sums"] = "0cc175b9c0f1b6a831c399e269772661  a.csv".ljust(size, "\n")
    return trial


def fixed(width: int) -> Trial:
    return reading("a.dat", "x" * width, f'format = "fixed", fields = [{{ name = "a", width = {width} }}]')


def xml(record: str, settings: str = "") -> Trial:
    return reading("a.xml", f"<all>{record}</all>", f'records = "/all/r"{settings and ", "}{settings}')


LIMITS = [
    Limit("A CSV field", 16 * MIB, lambda n: reading("a.csv", f"a,b\n1,{'x' * n}\n", more=KEYED), "16 MiB"),
    Limit("A CSV field of quotes", 16 * MIB, lambda n: reading("a.csv", 'a\n"' + '""' * n + '"\n'), "16 MiB"),
    Limit("A JSON field", 16 * MIB, lambda n: reading("a.jsonl", f'{{"a":"{"x" * n}"}}'), "16 MiB"),
    Limit("An XML field", 16 * MIB, lambda n: xml(f"<r><a>{'x' * n}</a></r>"), "16 MiB"),
    Limit("A cell", 16 * MIB, lambda n: reading("a.xlsx", workbook(sheet_row("a") + sheet_row("x" * n))), "16 MiB"),
    Limit(
        "A CSV row",
        64 * MIB,
        lambda n: reading("a.csv", f"a,b,c,d,e,f\n1{in_fields(',@', n - 1)}\n", more=KEYED),
        "64 MiB",
        margin=MIB,
    ),
    Limit(
        "A JSON Lines record",
        64 * MIB,
        lambda n: reading("a.jsonl", '{"a":1' + in_fields(',"#":"@"', n - 8) + "}\n"),
        "64 MiB",
    ),
    Limit(
        "A JSON record",
        64 * MIB,
        lambda n: reading("a.json", '[{"a":1' + in_fields(',"#":"@"', n - 7) + "}]"),
        "64 MiB",
    ),
    Limit("An XML record", 64 * MIB, lambda n: xml(f"<r>{in_fields('<a#>@</a#>', n - 7)}</r>"), "64 MiB", margin=MIB),
    Limit("CSV columns", 2000, lambda n: reading("a.csv", f"{each('c#', n)}\n{each('#', n)}"), "2,000", far=30_000),
    Limit("A CSV header", 256 * KIB, lambda n: reading("a.csv", "a" * (n - 2) + "\n1\n"), "262,144", margin=3),
    Limit("JSON members", 2000, lambda n: reading("a.jsonl", "{" + each('"c#":1', n) + "}"), "2,000", far=2_000_000),
    Limit("JSON columns", 2000, lambda n: reading("a.jsonl", each('{"c#":1}', n, "\n")), "2,000", far=1_000_000),
    Limit("XML columns", 2000, lambda n: xml(each("<r><c#>1</c#></r>", n, "")), "limit", far=500_000),
    Limit("Sheet columns", 2000, lambda n: reading("a.xlsx", workbook(sheet_row(each("c#", n)))), "2,000", far=16_000),
    Limit(
        "JSON nesting",
        128,
        lambda n: reading("a.jsonl", '{"a":' + "[" * (n - 1) + "]" * (n - 1) + "}"),
        "128 deep",
        far=5_000_000,
    ),
    Limit("XML nesting", 128, lambda n: xml(f"<r>{'<a>' * (n - 2)}1{'</a>' * (n - 2)}</r>"), "128 deep", far=1_000_000),
    Limit("XML elements", 1_000_000, lambda n: xml(f"<r>{'<a/>' * (n - 1)}</r>"), "1,000,000", far=10_000_000),
    Limit("XML attributes", 2000, lambda n: xml("<r " + each("a#='1'", n, " ") + "/>"), "2,000", far=1_000_000),
    Limit("An XML path", 1000, lambda n: xml(f"<r><{'a' * n}/></r>"), "1,000 bytes"),
    Limit("A fixed-width line", MIB, fixed, "1048576"),
    Limit("Gzip that inflates over 200 times", 64 * MIB, gzipped, "200 times", margin=MIB, far=10240 * MIB),
    Limit("A zip that does", 64 * MIB, zipped, "200 times", margin=MIB),
    Limit("A checksum file", 4 * MIB, checksummed, "limit"),
    Limit(
        "A trailer",
        4 * KIB,
        lambda n: reading("a.csv", "a\n1\n" + "T1".ljust(n, "x"), 'trailer = "T{{count}}*"'),
        "trailer",
    ),
]
