"""Rewrites a stream so that it can be shared, and still shows what it showed.

    {"type": "call", "id": "toolu_01", "cwd": "/home/ann", "text": "Fix it", "ms": 12}
    {"type": "call", "id": "sadimo...", "cwd": "/reta.../lobe...", "text": "xxxxxx", "ms": 12}

A string stays only if something says that it is safe. Any other is replaced by one that passes and
fails the same tests of its schema, so no verdict changes, and nothing is ever validated here.

| Module        | Job                                                                      |
|---------------|--------------------------------------------------------------------------|
| `streams`     | Opens the sources of one job, and finds their formats                    |
| `lines`       | Cuts off what a log or a server put before each line                     |
| `layout`      | Finds the events in the lines, and puts each back where it stood         |
| `noise`       | Replaces the words of whatever is no event                               |
| `events`      | Walks an event beside its `places`, after `joins` has seen to its deltas |
| `places`      | Decides what becomes of a string, by the schemas in `demands`            |
| `pseudonyms`  | Makes replacements, and `fitting` those that a schema limits             |
| `json_text`   | Does the same for JSON inside a string, which may come in pieces         |
| `file_names`  | Does the same for the paths of the files                                 |
| `knowledge`   | What a catalog cannot say. `producers/` alone names any producer         |
"""
