"""The one model of a schema: what can stand at each place of an event.

    {"required": ["id"],                     Schema
     "oneOf": [Started, Failed,                cases: object  Started, with "id" required
               {"type": "null"}]}                     object  Failed, with "id" required
                                                      null
                                               tag:   "type", with the cases by its value

| Module       | Answers                                                          |
|--------------|------------------------------------------------------------------|
| `schema`     | Where to start: `Schema.of(nodes)` has the cases and the tag     |
| `splitting`  | How a union is multiplied out                                    |
| `cases`      | What one case allows, and whether an object is closed or open    |
| `members`    | Which fields, conditional fields and items some nodes declare    |
| `tags`       | Which field tells objects apart, and which cases a value leaves  |
| `unions`     | Which values a tag can have in a union as it is written          |
| `structural` | Which nodes give a value its type, and which only rule some out  |

The model never decides whether a value is valid. That is left to jsonschema-rs.
"""
