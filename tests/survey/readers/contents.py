from fastloc.survey.survey import FIELDS


def scans(survey):
    return [survey.scan(index) for index in range(len(survey))]


def field(survey, name):
    """As lists, with None for NaN."""
    values = getattr(survey, name)
    return values if values is None else _plain(values.tolist())


def contents(survey):
    """All that a model could depend on."""
    labels = {name: field(survey, name) for name in FIELDS}
    return {"aps": survey.aps, "scans": scans(survey), "degrees": survey.degrees, **labels}


def _plain(value):
    return (
        list(map(_plain, value)) if isinstance(value, list) else None if value != value else value
    )
