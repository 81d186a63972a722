def test_sum_of_one_pixel(run):
    assert run("sum.cl", "sum", [7]) == [7]


def test_sum_of_a_row(run):
    assert run("sum.cl", "sum", range(1, 65))[0] == 64 * 65 / 2
