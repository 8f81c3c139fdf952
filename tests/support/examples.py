import json
import re


def http_examples(path):
    """Each `http` block of a Markdown file: method, path, body, and the shortened reply after an arrow."""
    for block in re.findall(r"```http\n(.*?)\n```", path.read_text("utf-8"), re.DOTALL):
        request, _, reply = block.partition("\n→ ")
        line, _, body = request.partition("\n")
        yield *line.split(" "), body, json.loads(reply or "{}")


def shortened(full, like):
    """`full` with only the fields that `like` has."""
    if isinstance(like, dict):
        return {name: shortened(full[name], member) for name, member in like.items()}
    if isinstance(like, list) and len(like) == len(full):
        return [shortened(*pair) for pair in zip(full, like, strict=True)]
    return full
