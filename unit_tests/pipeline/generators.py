"""Random records, templates, pointers and schemas, full of the values that stock treats oddly."""

KEYS = ["a", "a", "b", "b", "c", "items", "get", "_id", "0", "+1", "a*", "", "Ab Cé"]
TEXTS = [
    *[
        "007",
        "1e3",
        "1,2",
        " 12",
        "12 ",
        "None",
        "True",
        "true",
        "False",
        "0",
        "0.0",
        "-0",
        "1.10",
        "",
    ],
    *[
        "x",
        "a b",
        "Nonesuch",
        "set()",
        "b'x'",
        "'q'",
        "[1]",
        "{}",
        "{[1]}",
        "1j",
        "_1",
        "#c\n1",
        "é",
    ],
    *["2024-01-02", "2024-10-10T00:00:00Z", "{{ 7 * 7 }}", "yes", "a.deleted", "1_0", "r", "..."],
]
SCALARS = [*TEXTS, None, None, True, False, 0, 1, -3, 2**70, -0.0, 1.5, 2.0, 1e22, float("inf")]


def value(random, depth=2):
    kind = random.random()
    if depth == 0 or kind < 0.5:
        return random.choice(SCALARS)
    if kind < 0.7:
        return [value(random, depth - 1) for _ in range(random.randint(0, 3))]
    return record(random, depth - 1)


def record(random, depth=3):
    return {random.choice(KEYS): value(random, depth) for _ in range(random.randint(0, 6))}


LEAVES = [
    *["record.a", "record['b']", "record.get('a')", "record.get('b', {})", "record.a.b", "record"],
    *[
        "record['items']",
        "record.items() | list",
        "record._id",
        "record.get('c', 5)",
        "record.a[0]",
    ],
    *[
        "config.a",
        "config.get('x', [])",
        "parameters.p",
        "stream_slice.id",
        "stream_partition['id']",
    ],
    *["stream_slice.extra_fields.e", "stream_interval.get('id')", "stream_slice._partition"],
    *[
        "1",
        "-1",
        "0",
        "1.10",
        "'007'",
        "''",
        "none",
        "true",
        "[]",
        "{'k': record.a}",
        "(1, record.b)",
    ],
]
RARE_LEAVES = [
    *["record.__class__", "stream_slice._stream_slice", "'{0.__class__}'.format(record)", "nobody"],
    *[
        "record.pop('a', 1)",
        "stream_state",
        "range(2)",
        "2 ** 3",
        "1 < 2 < 3",
        "record.a | nofilter",
    ],
    *["record.a | attr('__class__')", "[record.a] | map(attribute='__class__') | list", "1 / 0"],
]
FORMS = [
    *[
        "{} or {}",
        "{} and {}",
        "not {}",
        "{} == {}",
        "{} != {}",
        "{} >= {}",
        "{} in {}",
        "{} not in {}",
    ],
    *["{} + {}", "{} - {}", "{} ~ {}", "-{}", "{} // {}", "{} if {} else {}", "{} if {}", "{}[{}]"],
    *["{} | int", "{} | string", "{} | length", "{} | default({})", "{} | lower", "{} | tojson"],
    *["{} | float(default=2)", "{} | join(',')", "{} | select | list", "{} | regex_search('(a)')"],
    *[
        "{} is none",
        "{} is defined",
        "{} is string",
        "{} is mapping",
        "{}.get({})",
        "{}.get('a', {})",
    ],
    *[
        "{}.endswith('d')",
        "{}.split(',')",
        "{}[1:]",
        "{}.a",
        "max({}, {})",
        "format_datetime({}, '%s')",
    ],
]
TEMPLATES = [
    *["{{ $ }}"] * 8,
    *[
        "{{ $ }}-{{ $ }}",
        " {{ $ }}\n",
        "'{{ $ }}'",
        "{{- $ -}} {# note #}",
        "plain",
        "12",
        "[{{ $ }}]",
    ],
    "{% if $ %}{{ $ }}{% elif $ %}1{% endif %}",
    "{% set x = $ %}{% if $ %}{% set x = 2 %}{% endif %}{{ x }}",
    "{% if $ %}{% set y = 1 %}{% endif %}{{ y }}",
    "{% for k in [1] %}{{ $ }}{% endfor %}",
]


def expression(random, depth, names):
    if depth == 0 or random.random() < 0.35:
        return random.choice(RARE_LEAVES if random.random() < 0.02 else names)
    form = random.choice(FORMS)
    return form.format(
        *(f"({expression(random, depth - 1, names)})" for _ in range(form.count("{}")))
    )


def template(random, names=LEAVES):
    first, *rest = random.choice(TEMPLATES).split("$")
    return first + "".join(expression(random, 2, names) + each for each in rest)


def pointer(random):
    segments = [*KEYS, "a", "b", "*", "*", "**", "-1", "1", "[ab]", "?"]
    return [random.choice(segments) for _ in range(random.randint(1, 3))]


def maybe(random, **makers):
    return {name: make() for name, make in makers.items() if random.random() < 0.4}


def add_fields(random):
    def field():
        path = [random.choice(KEYS) for _ in range(random.choice([1, 1, 1, 2, 3]))]
        value_type = maybe(random, value_type=lambda: random.choice(TYPES[:4]))
        return {"path": path, "value": template(random), "$parameters": {"p": "1"}, **value_type}

    condition = maybe(random, condition=lambda: template(random, [*LEAVES, *["value", "path"] * 5]))
    return {
        "type": "AddFields",
        "fields": [field() for _ in range(random.randint(1, 2))],
        **condition,
    }


def remove_fields(random):
    condition = maybe(random, condition=lambda: template(random, ["property"] * 3 + ["''", "1"]))
    pointers = [pointer(random) for _ in range(random.randint(1, 2))]
    return {"type": "RemoveFields", "field_pointers": pointers, **condition}


def flatten_fields(random):
    options = maybe(
        random,
        delete_origin_value=lambda: True,
        replace_record=lambda: True,
        key_transformation=lambda: {"type": "KeyTransformation", "prefix": "p_"},
    )
    path = pointer(random) if random.random() < 0.6 else [random.choice(["a", "{{ config.key }}"])]
    return {"type": "DpathFlattenFields", "field_path": path, **options}


def other_step(random):
    replace = {"type": "KeysReplace", "old": "a", "new": "b"}
    return random.choice([replace, *({"type": t} for t in ("KeysToSnakeCase", "FlattenFields"))])


def transformation(random):
    return random.choice([add_fields, remove_fields, flatten_fields, other_step])(random)


TYPES = ["string", "number", "integer", "boolean", "object", "array", "null"]


def schema(random, depth=3):
    names = random.sample(TYPES, random.choice([1, 1, 1, 2])) + ["null"] * random.randint(0, 1)
    keywords = [("type", names[0] if len(names) == 1 else names)] * (random.random() < 0.9)
    if depth and random.random() < 0.6:
        keys = random.sample(KEYS, 4)
        keywords.append(("properties", {key: schema(random, depth - 1) for key in keys}))
    if depth and random.random() < 0.4:
        keywords.append(("items", schema(random, depth - 1)))
    if random.random() < 0.005:
        keywords.append(
            random.choice([("items", [{}]), ("type", "date"), ("anyOf", [{"type": "null"}])])
        )
    random.shuffle(keywords)
    return dict(keywords)
