import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from learning.language.cache import ArrayCache

ARRAY = np.arange(5000, dtype=np.float32)
FILE_SIZE = ARRAY.nbytes + 128


def test_past_its_limit_the_cache_drops_the_least_recently_used(tmp_path):
    np.save(tmp_path / "mine.npy", ARRAY)
    cache = ArrayCache(tmp_path, limit=2 * FILE_SIZE)
    cache.put("a", ARRAY)
    cache.put("b", ARRAY)
    for path in tmp_path.iterdir():
        os.utime(path, (0, 0))
    cache.get("a")
    cache.put("c", ARRAY)
    assert [key for key in "abc" if cache.get(key) is not None] == ["a", "c"]
    assert (tmp_path / "mine.npy").exists()


def test_a_damaged_file_is_a_miss(tmp_path):
    cache = ArrayCache(tmp_path)
    for size in (0, 50, 500):
        cache.put("a", ARRAY)
        os.truncate(next(tmp_path.iterdir()), size)
        assert cache.get("a") is None


def test_a_cache_that_cannot_be_written_warns_once(tmp_path, caplog):
    (tmp_path / "file").touch()
    cache = ArrayCache(tmp_path / "file" / "cache")
    cache.put("a", ARRAY)
    cache.put("b", ARRAY)
    assert cache.get("a") is None
    assert len(caplog.records) == 1


def test_writers_that_share_a_small_cache_never_read_a_wrong_array(tmp_path, caplog):
    def work(seed):
        cache, hits = ArrayCache(tmp_path, limit=3 * FILE_SIZE), 0
        for number in np.random.default_rng(seed).integers(6, size=200).tolist():
            if (found := cache.get(str(number))) is None:
                cache.put(str(number), ARRAY + number)
            else:
                assert np.array_equal(found, ARRAY + number)
                hits += 1
        return hits

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(4)))
    assert len(list(tmp_path.iterdir())) <= 3
    assert not caplog.records
