def test_brighten_doubles_each_pixel(run):
    assert run("filters.cl", "brighten", [1, 2, 3, 4]) == [2, 4, 6, 8]


def test_blur_spreads_a_spike(run):
    assert run("filters.cl", "blur", [0, 0, 4, 0, 0, 0, 0, 0])[:5] == [0, 1, 2, 1, 0]
