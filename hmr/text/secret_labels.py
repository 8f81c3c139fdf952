"""Secrets that a label gives away. The surer the label and its tie, the less a value must look the part."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from enum import IntEnum
from functools import cache, lru_cache, partial

from hmr.text.secret_shapes import Span
from hmr.text.secret_values import Look, is_dictionary_word, look_of, parts_of
from hmr.text.words import word_list


class Label(IntEnum):
    NONE = 0
    KEY = 1
    """An everyday word, so its value must be random."""
    SECRET = 2
    PASSWORD = 3


_WORDS = {
    Label.PASSWORD: r"\w*(?:pass(?:words?|wd|wort|phrase|code)|pwd)|psk"
    r"|(?:db|store|key|user|admin|root|smtp|control|proxy|mail|ftp|sql|bind)?(?:pass|pw)"
    r"|pin|mnemonic|(?:recovery|seed)phrase|kennwort"
    r"|wachtwoord|contrase|senha|passe|keymaterial|(?:wifi|fi|wpa|wlan)key",
    Label.SECRET: r"\w*(?:secrets?|token|api(?:key|keys))|cred(?:s|entials?)"
    r"|(?:access|private|encryption|account|auth|master|license|licence|secret|shared|app)keys?",
    Label.KEY: r"\w*keys?|salt|pepper|auth|appid|sig|sid|\w*sess(?:ion)?(?:id)?|pat|otp|totp|seed",
}
_LABELS = [(label, re.compile(words)) for label, words in _WORDS.items()]
_ABOUT, _OWNERS, _OPEN, _ENVIRONMENTS = map(word_list, ("about_secrets", "secret_owners", "open_keys", "environments"))
_ASIDE = _ABOUT | _OWNERS
# Every label has one of these, and most text has none.
HINT = re.compile(
    r"(?i)pass|pw|psk|wort|woord|contrase|senha|secret|token|key|cred|salt|pepper|auth|appid|sig|sid|sess|pat|otp|seed"
    r"|pin|phrase|mnemonic|密码|login|PDO|connect|mysqli|jwt|hmac"
)
_NAME = re.compile(r"(?<![A-Za-z0-9_.-])[A-Za-z0-9_.-]{2,80}+(?:ña)?|密码")
_VALUE = r"""(?: (?P<quote>'{3}|"{3}|\\?["'`]) (?P<quoted>(?:(?!(?P=quote))\\?.){1,4000}+) (?P=quote) (?![ ]?:[ "])
               | [“‘] (?P<curled>[^”’\n]{1,200}) [”’]
               | (?P<bare>[^\s"'`\u3000-\uffff]{1,300}) )"""
# What ties a value to its label, in configuration, markup, code and commands.
_TIED = re.compile(
    rf"""(?: (?:\\?["'`]|\*\*|(?:\[\d{{0,4}})?\]){{0,2}}
             (?: [ ]{{0,40}} (?::[ ]?[A-Za-z]{{3,9}}[ ](?==)|[ ]string[ ](?==))?
                 (?P<sign>=>|:=|:-|={{2,3}}(?=[ ]?["'])|=(?!=+[ ])|[:：是]) (?:\*\*(?=\s))?
                 [ \t]{{0,40}} (?:(?:[|>]-?)?\r?\n[ \t]{{1,20}}(?:-[ ])?(?!\S{{1,80}}:\s))?
                 (?:\[\]byte\(|[bu@\[](?=["'])|(?:&|!!)[a-z_]{{1,20}}[ ])? (?!\{{\s)
               | (?:,|:?[ ]?\{{(?:\s{{0,20}}["']?type[^\n,]{{1,30}},?)?)? \s{{0,20}}
                 ["']?(?:(?:Parameter)?[Vv]alue|default)["']? [ ]{{0,20}} [:=] [ ]?
               | (?:[ ]--type[ ]\w{{1,20}})?[ ]--(?:value|body|secret-string)[ =]
               | (?:(?<=["']),[ ]?|\)?\(|[ ]{{1,20}}|\)?[ ](?:\|\||\?\?|or)[ ]) (?=["']) )
           | (?P<flag>[ \t]{{1,40}}(?!-)) ) {_VALUE}""",
    re.VERBOSE,
)
_IN_MARKUP = re.compile(
    r"""(?:["']?(?:[ ][^<>\n]{0,80})?>|</[\w-]{1,12}>\s{0,20}<(?:string|[\w-]{0,9}value)>)(?:\s{0,20}<[Vv]alue>)?"""
    r"(?P<data><!\[CDATA\[)?(?P<quoted>(?(data).{1,4000}?|[^<\n]{1,4000}+))(?(data)\]\]>)</"
)
# What leads from a label to its value in a sentence.
_LED = re.compile(
    rf"""(?: (?<![\w-])(?:is|was|are|to|now|from|as|ist|lautet|est|es|use|with|it's)[:,]?[ ]
           | (?:[:→]|(?<![!=<>])=|[ ][/–-]>?)\s{{1,2}}(?:```\w{{0,9}}\n)? | ：
           | (?<=[ (])(?=["'`“‘]) )
         {_VALUE}""",
    re.VERBOSE,
)
_SENTENCE_END = re.compile(r"[.?!;][ ]|\n")
# A call that takes a user's name and then a password.
_LOGIN = re.compile(
    r"(?i:auth|login|credential|PDO|connect|mysqli|jwt[.:]{1,2}|hmac|userpwd)\w{0,12}[ =]{0,3}[(\[]([^()\n]{1,300})"
)
_IS_THE = re.compile(r" (?:is|as) (?:the|my|our|your)(?: \w{1,20}){0,2} $")
_WORD_BEFORE = re.compile(r"""(?<!\S)["'`]?([^\s"'`]{6,60})["'`]?$""")
_LATER_ARGUMENT = re.compile(r"""(?:, ?|(?<=auth\())["']([^"'\s]{1,200})["']""")
_NEXT_ITEM = re.compile(r"\r?\n {0,20}-(?= \S{1,200}$)", re.MULTILINE)
_NEXT_SETTING = re.compile(r";(?=\w[\w ]*=)")
_CELL = re.compile(r"\|[ `]*+([^|]*?)[ `]{0,80}(?=\|)")
_CSV_CELL = re.compile(r"(?<![^,\t\n])([^,\t\r]*)")
_ROW = re.compile(r'^(?:[ ]*\|.*|(?P<csv>[^\s,"(]++(?:[,\t][^\s,"]*+)++)\r?$)', re.MULTILINE)
_ATTACHED: tuple[list[str], ...] = ([], ["for"], ["on"], ["to"], ["of"], ["in"], ["at"], ["from"])
_FIELD = re.compile(r"""(?:^|[\n"'<,{;&?/$]|(?<!--)-) *$""")
_AFTER_USER = re.compile(r"(?i)\b(?:user(?:name)?|login)(?:[:=] ?\S+\s|[ ]\S+[,/]\s)\s*$")
_CHANGED = re.compile(r"set|chang|rotat|updat|switch|default|bump")
_SIGN = re.compile(r"""["']?\]? *[:=>]""")
_REST = re.compile(r"""[^\s"'`\u3000-\uffff]*""")
REACH = 80


@lru_cache(256)
def label_of(name: str) -> Label:
    """For an identifier in any style, or a few words."""
    parts = parts_of(name.partition(" for ")[0])
    for label, words in _LABELS:
        for at, part in enumerate(parts):
            before = parts[at - 1] if at else ""
            if words.fullmatch(part) or (
                part in ("key", "keys", "material", "phrase") and words.fullmatch(before + part)
            ):
                is_open = _OPEN.intersection(parts[max(0, at - 2) : at]) and (
                    label < Label.PASSWORD or before == "param" or part == "pass"
                )
                if is_open or _ABOUT.intersection(parts[at + 1 :]):
                    return Label.NONE
                return Label.KEY if _OWNERS.intersection(parts[at + 1 :]) else label
    return Label.PASSWORD if "密码" in name else Label.NONE


def is_secret(label: Label, name: str, value: str, *, quoted: bool, alone: bool) -> bool:
    """For a value that is tied to its label. With `alone`, it is no part of a sentence."""
    if "pin" in name.lower() and parts_of(name)[-1:] == ["pin"]:
        return bool(label) and value.isdigit() and 4 <= len(value) <= 12
    if (look := look_of(value, quoted=quoted)) != Look.WORDS:
        if not quoted and (label, look) == (Label.SECRET, Look.PASSWORD):
            return parts_of(value)[-1:] != parts_of(name)[-1:]  # `token: s3Token` hands on a variable.
        return bool(label and look) and label + look >= Look.RANDOM + Label.KEY
    if not alone or label < Label.SECRET:
        return False
    parts, own = parts_of(value), parts_of(name)
    names_itself = bool(label_of(value) and (len(parts) > 1 or value[0].isupper())) or len(set(parts) & set(own)) > 1
    is_message = " " in value and (value[-1] in ".?)" or label_of(value) or parts[:1] in (["is"], ["must"]))
    # In `password_reset_mail: weekly` the label is only a part of some other name.
    if names_itself or is_message or not (label_of(" ".join(own[-2:])) and _ends_the_name(own)):
        return False
    if label == Label.SECRET:
        least = 8 if "secret" in own and not re.search(r"[-_]", value) else 20
        return len(value) >= least and not re.search(r"[./:]", value)
    return True


def labelled(text: str) -> Iterator[Span]:
    masked_to, leads = 0, cache(partial(_leads, text))
    for found in _NAME.finditer(text):
        start, name = found.start(), found[0].rstrip(".")
        if start < masked_to or not (HINT.search(name) and (label := _label_at(text, start, name))):
            continue
        tie = _IS_THE.search(text, max(0, start - 60), start)
        if tie and (first := _WORD_BEFORE.search(text, max(0, tie.start() - 62), tie.start())):
            yield from [first.span(1)] * _stands_out(label, first[1])
        if not (spans := [*_tied(text, end := start + len(name), label, name)]):
            ahead = leads(label == Label.PASSWORD or "cred" in name.lower())
            spans = [*_led(text, end, label, name)] if ahead[bisect_left(ahead, end)] <= end + REACH else []
        for span in spans:
            masked_to = span[1]
            yield span
    for call in _LOGIN.finditer(text):
        arguments = _LATER_ARGUMENT.finditer(text, *call.span(1))
        yield from [each.span(1) for each in arguments if look_of(each[1], quoted=True) >= Look.PASSWORD][-1:]
    yield from _in_tables(text)


def _ends_the_name(parts: list[str]) -> bool:
    """But for a number or an environment, as in `DB_PASSWORD_PROD`."""
    last = parts[-1] if parts else ""
    return bool(label_of(last)) or last.isdigit() or last in _ENVIRONMENTS or last in ("material", "phrase")


def _label_at(text: str, start: int, name: str) -> Label:
    """In prose the word before belongs to the label: "API key", "cache key"."""
    word, near, far = name.lower(), text[max(0, start - 20) : start], text[max(0, start - 80) : start]
    # These two are verbs as well, so they count only as a field's name, after a user's name, or as "PIN".
    may_be_verb = word in ("pass", "pin") and name != "PIN" and not _AFTER_USER.search(far)
    if may_be_verb and not (_SIGN.match(text, start + len(name)) and _FIELD.search(near)):
        return Label.NONE
    if near.endswith(("checksum/", "hash/", "digest/")) or ("arn:" in far and re.search(r"\barn:\S*$", far)):
        return Label.NONE
    before = word in ("key", "keys", "token", "phrase") and near[-1:] == " " and re.search(r"([A-Za-z]+) $", near)
    return label_of(f"{before[1]} {name}" if before else name)


def _tied(text: str, at: int, label: Label, name: str) -> Iterator[Span]:
    found = _IN_MARKUP.match(text, at) if text.find("<", at, at + 4200) >= 0 else None
    if found and is_secret(label, name, found["quoted"], quoted=True, alone=True):
        yield found.span("quoted")
    while found := _TIED.match(text, at):
        start, end = _value(found, in_query=text[at - len(name) - 1 : at - len(name)] in ("?", "&", ";"))
        quoted, after = not found["bare"], text[found.end() : found.end() + 2]
        is_flag = name.startswith("-") and found["flag"] == " "
        alone = quoted or is_flag or text[at : at + 1] == "=" or bool(found["sign"] and after.strip(" ")[:1] in "\r\n#")
        if found["flag"] and not is_flag and name.lower() in ("pw", "passwd", "secret", "secrets", "token", "session"):
            label = Label.NONE if label == Label.KEY else Label.KEY
        if not is_secret(label, name, text[start:end], quoted=quoted, alone=alone):
            return
        yield start, end
        # The next item of a list has the same label.
        if not (item := _NEXT_ITEM.match(text, found.end())):
            return
        at = item.end()


def _stands_out(label: Label, value: str) -> bool:
    """For a value that is only near its label."""
    return label + look_of(value, quoted=False) >= Label.SECRET + Look.RANDOM


def _leads(text: str, is_password: bool) -> list[int]:
    """Where a sentence may lead to a secret, and a place out of reach. Found once, since labels' reaches overlap."""
    starts, at = [], 0
    while found := _LED.search(text, at):
        at, value = found.start() + 1, text[slice(*_value(found))]
        look = look_of(value, quoted=not found["bare"])
        if look == Look.RANDOM or (is_password and look and (look > Look.WORDS or _is_given(text, found, value, []))):
            starts.append(found.start())
    return [*starts, len(text) + REACH + 1]


def _led(text: str, at: int, label: Label, name: str) -> Iterator[Span]:
    """Finds "the password for the wifi is …", later in the label's sentence."""
    # A flag or a file's name is no word of a sentence.
    is_word = name[0].isalpha() and text[at - len(name) - 1 : at - len(name)] != "/" and text[at : at + 1] in " :,)"
    reach = REACH * is_word
    stop = at + len(_SENTENCE_END.split(text[at : at + reach])[0])
    position, is_changed = at, _CHANGED.search(text[max(0, at - REACH) : stop].lower())
    while position < stop and (found := _LED.search(text, position, stop + 300)) and found.start() <= stop:
        (start, end), position = _value(found), found.start("bare") if found["bare"] else found.end()
        value, between = text[start:end], parts_of(text[at : found.start()])
        look, is_password = look_of(value, quoted=not found["bare"]), label == Label.PASSWORD or "cred" in name.lower()
        # "Password file: …" is about a password, and "password for the file server: …" gives one.
        if _ASIDE.intersection(between[:1] + between[-1:]) and between[0] not in ("for", "to", "of", "on"):
            return
        is_commit = label == Label.KEY or not {"commit", "in", "sha", "rev"}.isdisjoint(between)
        if look == Look.RANDOM and is_commit and re.fullmatch(r"[0-9a-f]{40}", value):
            continue
        is_given = label == Label.PASSWORD and look == Look.WORDS and _is_given(text, found, value, between)
        # "The password form breaks with React18" has moved on to something else.
        is_about_it = between[:1] in _ATTACHED or not re.match(r"with|as|use|from|to|is|was|are|now", found[0])
        # A password is also sent to someone, and is for someone, whose name may be quoted.
        if (found[0][:2] == "to" and not is_changed) or between == ["for"]:
            is_about_it = is_given = False
        if (
            (look == Look.RANDOM and "sess" not in name.lower())
            or is_given
            or (is_password and look == Look.PASSWORD and is_about_it and name != "PIN")
        ):
            yield start, end


def _is_given(text: str, found: re.Match[str], value: str, between: list[str]) -> bool:
    """Tells "the password is bananabread" from "the password is optional"."""
    if between[:1] not in _ATTACHED[:5] or not re.match(r"is|was|to|now|it's|:", found[0]):
        return False
    if not found["bare"] or label_of(value):
        return not label_of(value)
    ends_clause = found["bare"] != value or text[found.end() : found.end() + 1] in "\r\n"
    if (
        value.count("-") > 2
        or (value.isalpha() and len(parts_of(value)) > 2)
        or (value.isdigit() and (ends_clause or len(value) > 5))
    ):
        return True
    return ends_clause and value.islower() and len(value) > 5 and not is_dictionary_word(value)


def _value(found: re.Match[str], *, in_query: bool = False) -> Span:
    if not found["bare"]:
        return found.span("quoted" if found["quoted"] else "curled")
    if len(found["bare"]) == 300 and look_of(found["bare"], quoted=False) == Look.RANDOM:
        return found.start("bare"), (_REST.match(found.string, found.end()) or found).end()
    value = found["bare"].partition("&")[0].partition(";")[0] if in_query else found["bare"].partition("</")[0]
    value = _NEXT_SETTING.split(value, 1)[0]
    value = value.rstrip(".,;:?" + ")" * ("(" not in value) + "}" * ("{" not in value) + "]" * ("[" not in value))
    return found.start("bare"), found.start("bare") + len(value)


def _in_tables(text: str) -> Iterator[Span]:
    """The cells of a Markdown or CSV table, under a heading that is a label, or beside one."""
    headings: list[str] = []
    last = -2
    for row in _ROW.finditer(text):
        cells = list((_CSV_CELL if row["csv"] else _CELL).finditer(text, row.start(), row.start() + len(row[0][:1000])))
        if row.start() > last + 1:
            headings = [cell[1] * (cell[1].lower() != "pass") for cell in cells]
        else:
            for name, cell in zip(headings, cells, strict=False):
                if is_secret(label_of(name), name, cell[1], quoted=True, alone=cell[1].isalpha() and not row["csv"]):
                    yield cell.span(1)
        if len(cells) == 2 and _stands_out(label_of(cells[0][1]), cells[1][1]):
            yield cells[1].span(1)
        last = row.end()
