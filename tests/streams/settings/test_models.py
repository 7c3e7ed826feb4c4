from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest

from reticent.schemas.errors import BadSettings
from reticent.streams.settings.models import load_models


def header_only(shape):
    np.lib.format.write_array_header_1_0(header := BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": shape})
    return header.getvalue()


@pytest.mark.parametrize(
    ("member", "cause"),
    [(lambda: bytes(65 * 2**20), "over 64 MiB"), (lambda: header_only((10**15,)), "cannot use the weights")],
    ids=["unpacks to too much", "claims a huge shape"],
)
def test_oversized_weights_are_refused(tmp_path, member, cause):
    with ZipFile(tmp_path / "meaning.npz", "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("table.npy", member())
    with pytest.raises(BadSettings, match=cause):
        load_models(str(tmp_path))
