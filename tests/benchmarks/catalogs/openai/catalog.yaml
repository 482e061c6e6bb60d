name: openai
version: "1"
source: events.yaml
framing: {sentinel: "[DONE]"}
stream:
  run: id
  scopes:
    run:
      order: chunk+ [DONE]?
      abort: error (chunk | choice)* [DONE]?  # A real stream goes on after an error.
      events:
        chunk: {where: {/object: [chat.completion.chunk]}}
        error: {where: {/error: {not: [null]}}}
    choice:
      in: run
      key: /index
      once: true
      order: delta+ finish
      abort: cut
      events:
        delta: {each: /choices}
        finish: {each: /choices, where: {/finish_reason: {not: [null, length, content_filter]}}}
        cut: {each: /choices, where: {/finish_reason: [length, content_filter]}}
      report: {unclosed: warning}  # Audio models send no finish_reason.
    tool call:
      in: choice
      key: [../index, /index]
      from: 0
      once: true
      order: head (head | more)*
      events:
        head: {each: /choices/*/delta/tool_calls, where: {/id: {not: [null]}}}
        more: {each: /choices/*/delta/tool_calls, where: {/id: [null]}}
      match: /id
      join: {parts: /function/arguments, json: true}
      report: {bad-join: warning}
