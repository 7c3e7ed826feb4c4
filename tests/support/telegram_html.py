"""Writes pages as Telegram Desktop's HTML export does, with its line breaks and indentation."""

NOON = "01.01.2026 15:00:00 UTC+03:00"


def div(classes, *content, **attributes):
    extra = "".join(f' {name}="{value}"' for name, value in attributes.items())
    return f'\n    <div class="{classes}"{extra}>\n{"".join(content)}\n    </div>\n'


def page(*messages, title="Home"):
    header = div("page_header", div("content", div("text bold", title)))
    body = div("page_wrap", header, div("page_body chat_page", div("history", *messages)))
    head = '<head>\n<meta charset="utf-8"/>\n<title>Exported Data</title>\n</head>'
    return f"<!DOCTYPE html>\n<html>\n{head}\n<body>{body}</body>\n</html>\n"


def message(number, author, *parts, time=NOON):
    """With no author, it is joined to the message above."""
    date = div("pull_right date details", "15:00", title=time)
    if author is None:
        return div("message default clearfix joined", div("body", date, *parts), id=f"message{number}")
    picture = div("pull_left userpic_wrap", div("userpic userpic1", div("initials", author[:1])))
    body = div("body", date, div("from_name", author + " "), *parts)
    return div("message default clearfix", picture, body, id=f"message{number}")


def service(number, words):
    return div("message service", div("body details", words), id=f"message{number}")


def text(markup):
    return div("text", markup)


def reply(number, file=""):
    return div("reply_to details", f'In reply to <a href="{file}#go_to_message{number}">this message</a>')


def forward(origin, *parts):
    date = '<span class="date details" title="01.02.2020 10:00:00 UTC+03:00"> 01.02.2020 10:00:00</span>'
    return div("pull_left forwarded userpic_wrap") + div("forwarded body", div("from_name", origin, date), *parts)


def picture(kind, path):
    return div("media_wrap clearfix", f'<a class="{kind} clearfix pull_left" href="{path}"><img src="thumb.jpg"/></a>')


def card(kind, title, status="", path=""):
    """How a file is shown that has no picture, or that was left out of the export."""
    body = div("fill pull_left") + div("body", div("title bold", title), div("status details", status))
    link = f'<a class="media clearfix pull_left block_link {kind}" href="{path}">{body}</a>'
    return div("media_wrap clearfix", link if path else div(f"media clearfix pull_left {kind}", body))
