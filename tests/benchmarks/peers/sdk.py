"""Has a vendor's SDK read each response in a file through `.stream()`, with no network."""

import re
import sys
from pathlib import Path

import httpx2

sdk, path = sys.argv[1:]
bodies = re.findall(rb'(?s).+?(?:"message_stop"\}|\[DONE\])\n\n', Path(path).read_bytes())
pending = iter(bodies)
headers = {"content-type": "text/event-stream"}
transport = httpx2.MockTransport(
    lambda _: httpx2.Response(200, headers=headers, content=next(pending))
)
settings = {"api_key": "none", "http_client": httpx2.Client(transport=transport)}
request = {"model": "any", "max_tokens": 1, "messages": []}
whole = 0
if sdk == "anthropic":
    from anthropic import Anthropic

    client = Anthropic(**settings)
    for _ in bodies:
        with client.messages.stream(**request) as stream:
            whole += bool(stream.get_final_message().content[1].input["path"])
else:
    from openai import OpenAI

    client = OpenAI(**settings)
    for _ in bodies:
        with client.chat.completions.stream(**request) as stream:
            whole += bool(stream.get_final_completion().choices[0].message.content)
print(whole, "whole")
