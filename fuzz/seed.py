"""Makes the dictionary from the grammar's words, and seeds from the manual's and the tests' SQL."""

import hashlib
import random
import re
from pathlib import Path

FUZZ = Path(__file__).resolve().parent
ROOT = FUZZ.parent


def read(*patterns):
    return [path.read_text(encoding="utf-8") for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def found(pattern, texts):
    return [match for text in texts for match in re.findall(pattern, text, re.S)]


def save(target, seeds):
    folder = FUZZ / "corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


manual = read("docs/*.md", "README.md")
strings = [re.sub(r"\\\n\s*", "", text) for text in found(r'"((?:[^"\\]|\\.)*)"', read("tests/**/*.rs"))]
texts = found(r"```sql\n(.*?)```", manual) + strings + read("docs/schema.sql")
VERBS = "MERGE|INSERT|UPDATE|DELETE|SELECT|WITH|DECLARE|ASSERT|CREATE|BEGIN|IF|SET|PRINT|TRUNCATE|USE"
loads = [text.encode() for text in texts if re.match(rf"\s*({VERBS})\b", text)]
choices = [b"\0" + random.Random(number).randbytes(8 + number % 80) for number in range(1000)]

save("load_parser", loads)
save("checker", loads + choices)
save("snapshot_parser", [text.encode() for text in texts if re.search(r"\b(CREATE|ALTER) ", text)])

words = found(r'\^"(\w+)"', read("crono-core/src/syntax/*.pest"))
words += found(r"\| `(\w+\()", manual) + found(r"\w+", read("docs/schema.sql"))
words += ["/*", "*/", "--", "@@erp.", "@@ROWCOUNT", "$action", "#t", "N'", "0x", "\\x0aGO\\x0a", "Every", "Past"]
(FUZZ / "words.dict").write_text("".join(f'"{word}"\n' for word in sorted(set(words))), encoding="utf-8")
