import pytest

import drop7kit as d7

QUICK = d7.Expectimax(2)


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "mine.txt").write_text("\n".join(map(str, d7.FIXTURES.values())))
    return path


@pytest.fixture
def panel(file):
    return d7.ProbePanel(d7.run_cohort(QUICK, 0, 3), QUICK, 100, 4, str(file))


def change(panel, **settings):
    for name, value in settings.items():
        panel.controls[name].value = value
    panel.wait()


def test_it_runs_every_probe_on_every_source(panel):
    for source in panel.controls["source"].options:
        for probe in panel.controls["probe"].options:
            change(panel, source=source, probe=probe)
            assert panel.status.error is None
            assert f"({source})" in panel.result.value
            assert probe in panel.result.value.lower()


def test_an_error_clears_the_old_answer_and_a_mended_file_is_read_again(panel, file):
    assert panel.picture.value
    file.write_text("123 next 1 rise 1")
    change(panel, sample="50")
    assert panel.status.error
    assert (bytes(panel.picture.value), panel.result.value) == (b"", "")
    file.write_text(str(d7.FIXTURES["walked"]))
    panel.again.click()
    panel.wait()
    assert "1 boards (file)" in panel.result.value


@pytest.mark.parametrize("wrong", ["0", "-1", "1.5", "many", "1e13"])
def test_an_error_advises_only_values_that_its_control_takes(panel, wrong):
    change(panel, sample=wrong)
    assert "Sample must be a whole number from 1 to 5,000,000" in panel.status.value


def test_a_control_that_is_not_on_screen_is_not_read(panel):
    change(panel, probe="column spread", terminal="much", searched="x", depth=8, strata=32)
    assert "Terminal utility must be" in panel.status.value
    change(panel, probe="leaf scale")
    assert panel.controls["terminal"].layout.display == "none"
    assert (panel.status.error, "d2s5." in panel.result.value) == (None, True)


def test_changed_weights_are_added_to_the_leafs_own(file):
    search = d7.Expectimax(1, leaf=d7.FairLeaf(roughness=-7))
    panel = d7.ProbePanel(None, search, file=str(file))
    change(panel, probe="leaf cost", weights="solid_cells=-9")
    assert "roughness=-7" in panel.result.value
    assert "solid_cells=-9" in panel.result.value
