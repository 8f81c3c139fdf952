"""Secrets that their shape or their place gives away, with no label."""

import re
from collections.abc import Iterator

from hmr.text.secret_values import Look, look_of

Span = tuple[int, int]

_TOKENS = r"""
    gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,} | gl(?:pat|rt|dt|ptt|cbt)-[\w-]{16,}
  | (?<!\w-)sk-(?=[\w-]{0,200}?[A-Z0-9])(?=[\w-]{0,200}?\w{16})[\w-]{20,} | [sr]k_(?:live|test)_\w{12,}
  | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,} | ya29\.[\w-]{20,} | GOCSPX-[\w-]{20,} | 1//0[\w-]{30,}
  | xox[abeprs]-[\w-]{10,} | xapp-[\w-]{20,} | pypi-[\w-]{50,} | llm_ak_[\w-]{12,} | SG\.[\w-]{16,200}\.[\w-]{16,}
  | (?:hf|npm|gsk|r8|do[opr]_v1|shp(?:at|ss|ca|pa)|lin_api|ntn|secret|whsec|glsa|glc|sq[pua]|sbp|sb_secret|nfp|rubygems
     |figd|dckr_pat|sntry[su]|pscale_(?:tkn|pw)|lsv2_(?:pt|sk)|pcsk|phx|bkua|rnd|fo1|sk)
    _(?=[\w-]{0,40}?[A-Z\d])[\w-]{0,12}?[A-Za-z0-9]{20}[\w-]*
  | (?:xai|pplx|tvly|nvapi|tskey|xkeysib|PMAK|NRAK|pul|sq0(?:atp|csp)|CFPAT|pat-(?:na|eu)1)
    -(?=[\w-]{24})(?=[\w-]{0,40}?[A-Za-z0-9]{12})[\w-]+
  | (?:hv[sb]|dp\.(?:st|pt|sa)(?:\.\w{1,20})?|sl)\.[\w-]{24,} | dapi[0-9a-f]{32} | AT[AC]TT3[\w=-]{30,} | SK[0-9a-f]{32}
  | [0-9a-f]{32}-us\d\d? | \w{14}\.atlasv1\.[\w-]{40,} | pat\w{14}\.[0-9a-f]{64} | [\w~.]{3}\dQ~[\w~.-]{30,}
  | [MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}
  | AGE-SECRET-KEY-1[A-Z0-9]{40,} | \d{8,10}:AA[\w-]{30,} | (?<![_-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}
"""
_ARGUMENT = r"""["']?(?P<secret>(?<=')[^'\n]{1,200}|(?<=")[^"\n]{1,200}|[^\s"'`-][^\s"'`]{0,200})"""
# Each program's own way of taking a password.
_COMMANDS = {
    r"mysql\w*|mariadb|7za?|(?:un)?rar": r"-p",
    r"sshpass|(?:docker|podman|az|oc|cf|registry) login|mongo(?:sh|dump|restore|export|import)?": r"-p ?",
    r"sqlcmd|bcp|ipmitool|mosquitto_\w+|(?:un)?zip": r"-P ?",
    r"redis-cli|valkey-cli": r"-a ",
    r"ldap\w+": r"-w ?",
    r"curl|wget|https?|smbclient": r"""(?:-[a-zA-Z]{0,4}u|-[Ua]|--user|--auth)[ =]?["']?[\w.@\\-]{0,60}[:%]""",
    r"htpasswd": r"-\w{0,3}b\w{0,3} \S{1,100} \S{1,60} ",
    r"openssl": r"-pass\w* pass:",
    r"rabbitmqctl": r"(?:add_user|change_password) \S{1,60} ",
}
_GAP = r"(?:(?! (?:ssh|mkdir|cp|docker|&&) |[.:] )[^\n|;]|\\\n){0,200}? "
_PRIVATE_KEY = r"""(?P<secret>-----BEGIN[ ][A-Z ]{0,30}PRIVATE[ ]KEY[A-Z ]{0,10}-----
    (?:(?:[^-]|-(?!----))*+-----END[ ][A-Z ]{1,50}-----|(?:(?:\s|\\n)++[A-Za-z0-9+/=]{16,})+))"""
_HEADER = r"""(?:[Bb]earer|(?i:authorization)["']?[:=, ]{1,4}["']?[A-Za-z-]{3,20}) +(?![a-z]{8,}[/-])"""
_WEBHOOK = r"(?:hooks\.[a-z.]{1,30}/\w{1,20}|/[Ww]ebhook\w{0,9})/(?=[\w/@-]{0,99}\w{16})"
_STATEMENT = r"""(?i:identified (?:with \w{1,40} )?by|ConvertTo-SecureString(?: -String)?) (?=['"])"""
_URL, _COMMAND = "password in a URL", "password in a command"
# In each pattern the group `secret` is what gets masked, if it has at least this look.
_SHAPES = [
    ("private key", Look.HARMLESS, f"(?x){_PRIVATE_KEY}"),
    ("access token", Look.WORDS, rf"(?xa)(?:(?<![A-Za-z0-9])|(?<=/bot))(?P<secret>{_TOKENS})"),
    (_URL, Look.WORDS, r"://[^\s:/@]{0,200}:(?P<secret>(?!\d+[?#])[^\s/]{1,200})@"),
    (_URL, Look.WORDS, r"(?:thin:\w{1,40}/|:(?=[^\s@:]{1,200}@tcp\())(?P<secret>[^\s@:]{1,200})@"),
    (_URL, Look.RANDOM, r"://(?P<secret>[\w-]{16,200})(?::[\w-]{0,20})?@"),
    (_URL, Look.RANDOM, r"(?:[?&]code=|(?:alchemy\.com|infura\.io)/v\d/)(?P<secret>[\w=%-]{28,})"),
    ("webhook", Look.WORDS, _WEBHOOK + r"(?P<secret>[\w/@-]{20,})"),
    ("authorization header", Look.PASSWORD, rf"(?a){_HEADER}(?P<secret>[\w.~+/|:-]{{7,}}[\w=]=?)"),
    (_COMMAND, Look.WORDS, rf"(?:{_STATEMENT}|(?:requirepass|masterauth) (?=\S{{1,200}}(?:\n|$| -))){_ARGUMENT}"),
    (_COMMAND, Look.WORDS, r""":(?P<secret>[^\s"':]{1,200})["']? ?\| ?(?:sudo )?chpasswd"""),
    (_COMMAND, Look.WORDS, rf"echo (?:-n )?{_ARGUMENT}[\"']? ?\|[^\n]{{0,200}}?(?:-stdin|--with-token|sudo -S)"),
    *((_COMMAND, Look.WORDS, rf"\b(?:{name})\b{_GAP}{flag}{_ARGUMENT}") for name, flag in _COMMANDS.items()),
]
_COMPILED = [(kind, least, re.compile(pattern)) for kind, least, pattern in _SHAPES]


def shaped(text: str) -> Iterator[tuple[Span, str]]:
    """Each secret's place and kind."""
    for kind, least, pattern in _COMPILED:
        for found in pattern.finditer(text):
            if look_of(found["secret"], quoted=True) >= least:
                yield found.span("secret"), kind
