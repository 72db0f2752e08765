"""The radio-map methods against FAISS, SciPy and scikit-learn, on the same maps and one thread."""

import faiss
import numpy as np
from scipy import sparse
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor, NearestNeighbors

import fastloc
from benchmarks.sites import read_site
from benchmarks.timing import each, race
from fastloc.methods.radio_map import RadioMap

K = 5
CALLS = 100


def powed(survey):
    return np.nan_to_num((np.maximum(survey.rss + 105, 1) / 105) ** np.e).astype(np.float32)


def sparse_search(references):
    """Euclidean k-NN as a sparse product, which also skips unheard APs."""
    by_ap, halves = sparse.csr_array(references.T), (references**2).sum(axis=1) / 2

    def search(queries):
        costs = halves - (sparse.csr_array(queries) @ by_ap).toarray()
        return np.argpartition(costs, K, axis=1)[:, :K]

    return search


def ours(model, test):
    rows, scans = test.rss, [(test.scan(at), heading_of(test, at)) for at in range(len(test))]
    return {
        ("fastloc", "batch"): (lambda: model.locate_many(rows, test.heading), len(rows)),
        ("fastloc", "single"): each(lambda pair: model.locate(pair[0], pair[1]), scans),
    }


def heading_of(test, at):
    return None if test.heading is None else float(test.heading[at])


def peer(name, search, queries):
    return {
        (name, "batch"): (lambda: search(queries), len(queries)),
        (name, "single"): each(search, list(queries[:CALLS, None])),
    }


def shuffled(test, survey, count):
    return test.with_aps(survey.aps)[np.random.default_rng(0).permutation(len(test))[:count]]


def share_of_same_neighbours(model, survey, test):
    """Check against brute force: without a tie at rank k, both must give the same position."""
    brute = NearestNeighbors(n_neighbors=K + 1, algorithm="brute", metric="braycurtis")
    distances, neighbours = brute.fit(powed(survey)).kneighbors(powed(test))
    untied = distances[:, K] > distances[:, K - 1] + 1e-6
    gaps = model.locate_many(test).position - survey.position[neighbours[:, :K]].mean(axis=1)
    return (np.abs(gaps[untied]).max(axis=1) < 1e-3).mean()


def knn(sites=("UJIIndoorLoc", "TUT6", "TUT1", "DSI1")):
    for site in sites:
        yield from knn_rows(site)


def knn_rows(site):
    survey, test = read_site(site)
    survey, test = survey[survey.readings.lengths > 0], shuffled(test, survey, 1111)
    model, references, queries = fastloc.train(survey, "knn"), powed(survey), powed(test)
    index = faiss.IndexFlatL2(references.shape[1])
    index.add(references)
    peers = peer("FAISS", lambda rows: index.search(rows, K), queries)
    times = race(ours(model, test) | peers | peer("SciPy", sparse_search(references), queries), 5)
    same = share_of_same_neighbours(model, survey, test[:200])
    for kind in ("batch", "single"):
        yield {
            "site": site,
            "references": len(survey),
            "call": kind,
            "fastloc_s": times["fastloc", kind],
            "faiss_s": times["FAISS", kind],
            "scipy_s": times["SciPy", kind],
            "same_neighbours": same,
        }


def mannheim():
    survey, test = read_site("Mannheim")
    survey, test = survey.sample(per_point=80), shuffled(test, survey, 6000)
    radio_map, queries = RadioMap.of(survey), np.nan_to_num(test.rss, nan=-99)
    nearest = KNeighborsRegressor(4).fit(radio_map.means.to_dense(-99), radio_map.places.position)
    bayes = GaussianNB().fit(np.nan_to_num(survey.rss, nan=-99), survey.place_index)
    for method, rival in (
        ("radar", nearest),
        ("horus", bayes),
        ("rice", bayes),
        ("compass", bayes),
    ):
        times = race(
            ours(fastloc.train(survey, method), test) | peer("peer", rival.predict, queries)
        )
        for kind in ("batch", "single"):
            yield {
                "method": method,
                "call": kind,
                "fastloc_s": times["fastloc", kind],
                "peer": type(rival).__name__,
                "peer_s": times["peer", kind],
            }
