"""Text that does something wherever it is mistaken for markup."""

MARKUP = "[b]x[/nope]"
HTML = "</script><img src=x onerror=window.ran=1><!--<script>window.ran=1</script>"
ESCAPE = "\x1b]0;title\x07\x9b2J"
HOSTILE = f"{MARKUP}{ESCAPE}{HTML}{{{{7*7}}}}"
SPELT_OUT = HOSTILE.replace(ESCAPE, r"\x1b]0;title\x07\x9b2J")


def is_inert(text):
    return not set(text) & set("\x1b\x07\x9b")
