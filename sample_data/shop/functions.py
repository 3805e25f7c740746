"""A stand-in for the jar's one function, whose source is java/ExplodeJsonArray.java."""

import json

import hiveplay


@hiveplay.udtf("item STRING", java_class="com.example.shop.ExplodeJsonArray")
def explode_json_array(text):
    """Give one row for each element of a JSON array."""
    for item in json.loads(text or "[]"):
        yield json.dumps(item)
