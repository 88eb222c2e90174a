from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_events.views.layout import BOX_HEIGHT, draw

names = st.sampled_from(["", "a", "b", "c", "d", "e", "地震", "a whole clause " * 5])


def test_causes_stand_left_of_their_effects():
    chain, pair = draw([("b", "c"), ("x", "y"), ("a", "b"), ("c", "a")])
    assert chain.boxes["a"].x < chain.boxes["b"].x < chain.boxes["c"].x
    assert list(pair.boxes) == ["x", "y"]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.tuples(names, names), unique=True, max_size=30))
def test_every_pair_is_drawn_and_no_boxes_overlap(pairs):
    drawings = draw(pairs)
    assert sorted(pair for drawing in drawings for pair in drawing.paths) == sorted(pairs)
    for drawing in drawings:
        for box in drawing.boxes.values():
            assert 0 < box.x < drawing.width - box.width
            assert BOX_HEIGHT / 2 < box.y < drawing.height - BOX_HEIGHT / 2
        for a, b in combinations(drawing.boxes.values(), 2):
            assert abs(a.y - b.y) > BOX_HEIGHT or a.x + a.width < b.x or b.x + b.width < a.x
