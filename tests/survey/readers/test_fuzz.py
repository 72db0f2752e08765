from tests.survey.readers import fuzzing


def test_only_our_errors_escape(tmp_path):
    outcomes = [fuzzing.attempt(seed, tmp_path / "survey") for seed in range(400)]
    assert 50 < sum(outcomes) < 350
