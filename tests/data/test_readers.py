import io
import itertools
import struct
import zlib

import cv2
import h5py
import nibabel
import numpy as np
import PIL.Image
import pydicom
import pytest
import scipy.io
import SimpleITK
import tifffile

from brainmri_framework import Image, Reader
from brainmri_framework.registry import Entry, registry

SHAPE = (5, 12, 10)


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_sixteen_bits_survive_in_grey_and_in_colour(disk, suffix):
    planes = disk.noise("deep", (12, 10, 3), np.uint16) * 257 + 3
    cv2.imwrite(disk.path(f"grey.{suffix}"), planes[..., 0])
    cv2.imwrite(disk.path(f"colour.{suffix}"), planes[..., ::-1])
    assert np.array_equal(disk.pixels(f"grey.{suffix}")[0, 0], planes[..., 0])
    read = disk.pixels(f"colour.{suffix}", planes=list("abc"))
    assert np.array_equal(read[:, 0], np.moveaxis(planes, 2, 0))


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "LA", "CMYK", "1"])
def test_colour_becomes_grey_whatever_the_file_is_called(disk, mode):
    picture = PIL.Image.fromarray(disk.noise("colour", (12, 10, 3))).convert(mode)
    picture.save(disk.path("a.JPG"), "TIFF" if mode == "CMYK" else "PNG")
    assert np.allclose(disk.pixels("a.JPG")[0, 0], picture.convert("RGB").convert("L"), atol=1)


def test_a_photograph_is_turned_as_a_viewer_shows_it(disk):
    exif = PIL.Image.Exif()
    exif[274] = 6
    stored = disk.picture("a.png", exif=exif)
    assert np.array_equal(disk.pixels()[0, 0], np.rot90(stored, -1))


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
@pytest.mark.parametrize("kind", ["contig", "separate", "pages"])
def test_scientific_tiffs(disk, dtype, kind):
    values = disk.noise("tiff", (3, 12, 10), dtype) - dtype(dtype != np.uint8) * 100
    stored = np.moveaxis(values, 0, 2) if kind == "contig" else values
    config = None if kind == "pages" else kind
    tifffile.imwrite(disk.path("a.tif"), stored, photometric="minisblack", planarconfig=config)
    read = disk.pixels()[0] if kind == "pages" else disk.pixels(planes=list("abc"))[:, 0]
    assert np.array_equal(read, values)


def test_jpeg_ripples_and_palettes_in_masks(disk):
    disk.picture("a.png")
    disk.picture("a_mask.jpg", disk.blob(), quality=80)
    assert np.array_equal(disk.read().scans[0].mask.unpack()[0], disk.blob() > 0)
    (disk.root / "a_mask.jpg").unlink()
    labels = PIL.Image.fromarray(disk.blob(value=2))
    labels.putpalette([0, 0, 0, 255, 0, 0, 0, 0, 128])
    labels.save(disk.path("a_mask.png"))
    assert disk.read(mask_labels=2).scans[0].mask.areas == (12,)


def test_one_volume_in_every_format_and_orientation_is_one_scan(disk, tmp_path):
    spacing = (2.5, 0.859375, 0.7)
    values = disk.volume("source.nii", spacing=spacing)
    source = nibabel.load(disk.root / "source.nii")
    disk.series("dicom/IM", values, np.arange(5) * 2.5, PixelSpacing=list(spacing[1:]))
    names = ["dicom"]
    for suffix in ("nrrd", "nhdr", "mha", "mhd"):
        names.append(f"{suffix}/a.{suffix}")
        image = SimpleITK.DICOMOrient(SimpleITK.ReadImage(disk.root / "source.nii"), "PIR")
        SimpleITK.WriteImage(image, disk.path(names[-1]))
    for order, flips in zip(
        itertools.permutations(range(3)), itertools.product((1, -1), repeat=3), strict=False
    ):
        names.append(f"turned{len(names)}.nii.gz")
        nibabel.save(source.as_reoriented(np.column_stack([order, flips])), disk.path(names[-1]))
    for name in names:
        record = disk.read(name, labelled=False).scans[0]
        scan = record.source.load()
        assert np.array_equal(scan.pixels[0], values), name
        assert scan.spacing == (2.5, 0.85938, 0.7)
        record.source.write_outline(scan.pixels[0] > 100, tmp_path / "out")
        written = SimpleITK.ReadImage(tmp_path / "out" / f"{record.name}.nii.gz")
        original = SimpleITK.ReadImage(disk.root / ("source.nii" if name == "dicom" else name))
        # ITK refuses to combine images that do not lie in the same place.
        assert not SimpleITK.GetArrayFromImage(written != (original > 100)).any()
    assert disk.read("mhd", labelled=False).notes == []


def test_other_planes(disk, tmp_path):
    values = disk.volume("a.nii", spacing=(3, 2, 1))
    assert np.array_equal(disk.pixels(plane="coronal")[0], values.transpose(1, 0, 2)[:, ::-1])
    record = disk.read(labelled=False, plane="sagittal").scans[0]
    pixels = record.source.load().pixels[0]
    assert np.array_equal(pixels, values.transpose(2, 0, 1)[:, ::-1])
    assert record.spacing == (1, 3, 2)
    record.source.write_outline(pixels > 100, tmp_path)
    assert np.array_equal(nibabel.load(tmp_path / "a.nii.nii.gz").get_fdata().T, values > 100)


def test_a_lone_sagittal_slice_stays_one_slice(disk):
    disk.series("IM", disk.noise("one", (1, 12, 10)), ImageOrientationPatient=[0, 1, 0, 0, 0, -1])
    assert np.array_equal(disk.pixels()[0], disk.noise("one", (1, 12, 10)))


def test_nan_and_four_dimensions_are_named_and_blank_slices_are_fine(disk):
    disk.volume("nan.nii", np.where(disk.blob(SHAPE), np.nan, 1))
    values = disk.volume("time.nii", disk.noise("4d", (2, *SHAPE)))
    disk.volume("blank.nii", np.zeros((1, *SHAPE), np.int16))
    message = disk.error(labelled=False)
    assert "nan.nii: 24 of its values are NaN" in message
    assert "time.nii: it is 4-D, with 2 volumes" in message
    assert "blank.nii" not in message
    assert np.array_equal(disk.pixels("time.nii", planes=["a", "b"], channels=["b"])[0], values[1])


@pytest.mark.parametrize(
    "suffix", ["png", "jpg", "bmp", "tif", "nii", "nii.gz", "nrrd", "mha", "npy", "dcm", "mat"]
)
@pytest.mark.parametrize("share", [0, 0.1, 0.8])
def test_a_truncated_file_is_named(disk, suffix, share):
    path, values = disk.path(f"cut.{suffix}"), disk.noise("cut", (4, 40, 40))
    if suffix in ("nii", "nii.gz", "nrrd", "mha"):
        SimpleITK.WriteImage(SimpleITK.GetImageFromArray(values), path)
    elif suffix == "npy":
        np.save(path, values)
    elif suffix == "mat":
        scipy.io.savemat(path, {"cjdata": {"image": values[0]}})
    elif suffix == "dcm":
        disk.series("IM", values[:1])
        (disk.root / "IM9").rename(path)
    else:
        disk.picture(path.name, values[0])
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    assert f"cut.{suffix}: " in disk.error(labelled=False)


def test_headers_past_the_limit_are_refused(disk):
    disk.picture("a.png")
    png = bytearray((disk.root / "a.png").read_bytes())
    png[16:24] = struct.pack(">II", 9000, 9000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    disk.path("a.png").write_bytes(png)
    header = nibabel.Nifti1Header()
    header.set_data_shape((4000, 4000, 4000))
    disk.path("b.nii").write_bytes(header.binaryblock + bytes(100))
    disk.text(
        "c.nrrd",
        "NRRD0004\ntype: short\ndimension: 3\nsizes: 4000 4000 4000\n"
        "endian: little\nencoding: raw\n\n",
    )
    with disk.path("d.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f4", "fortran_order": False, "shape": (4000,) * 3}
        )
    disk.series("e", disk.noise("e", (1, 12, 10)), Rows=60000, Columns=60000)
    assert disk.error(labelled=False).count("past the limit") == 5


def test_numpy_arrays(disk):
    values = disk.noise("array", SHAPE, np.float64)
    np.save(disk.path("volume.npy"), values)
    np.save(disk.path("planes.npy"), np.moveaxis(values[:2], 0, 2))
    np.savez(disk.path("both.npz"), image=values, mask=disk.blob(SHAPE))
    np.save(disk.path("code.npy"), np.array([io.StringIO]), allow_pickle=True)
    assert np.array_equal(disk.pixels("volume.npy")[0], values)
    assert np.array_equal(disk.pixels("planes.npy", planes=["a", "b"])[:, 0], values[:2])
    assert disk.read("both.npz").scans[0].mask.areas == (0, 12, 12, 0, 0)
    assert "type object" in disk.error("code.npy")


def test_cheng_files_of_both_versions(disk):
    image, mask = disk.noise("mat", (12, 10), np.int16), disk.blob(value=1)
    fields = {"image": image, "tumorMask": mask, "label": 3.0, "PID": "MR024780B"}
    scipy.io.savemat(disk.path("part_1-766/1.mat"), {"cjdata": fields})
    with h5py.File(disk.path("part_767-1532/2.mat"), "w", userblock_size=512) as file:
        file["cjdata/image"], file["cjdata/tumorMask"] = image.T, mask.T
        file["cjdata/label"] = [[1.0]]
        file["cjdata/PID"] = np.array([[ord(letter)] for letter in "MR024780D"], np.uint16)
    scipy.io.savemat(disk.path("cvind.mat"), {"cvind": np.ones(3)})
    data = disk.read()
    assert data.samples["label"].tolist() == ["pituitary", "meningioma"]
    assert data.samples["patient"].tolist() == ["MR024780"] * 2
    for scan in data.scans:
        assert np.array_equal(scan.source.load().pixels[0, 0], image)
        assert np.array_equal(scan.mask.unpack()[0], mask)
    assert "cvind.mat" in data.notes[-1]


def test_dicom_rescale_and_monochrome1(disk):
    values = disk.series("a/IM", RescaleSlope=0.5, RescaleIntercept=-100)
    assert np.array_equal(disk.pixels("a")[0], values * 0.5 - 100)
    values = disk.noise("b", SHAPE, np.uint16)
    disk.series("b/IM", values, PhotometricInterpretation="MONOCHROME1", BitsStored=12, HighBit=11)
    assert np.array_equal(disk.pixels("b")[0], 4095 - values)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"positions": [0, 1, 1, 2, 3]}, "a slice position repeats in IM7 and IM8"),
        ({"positions": [0, 1, 2, 4, 5]}, "one may be missing between IM7 and IM6"),
        ({"Modality": "SEG"}, "DICOM-SEG files are not read"),
        ({"Modality": "RTSTRUCT"}, "RTSTRUCT files are not read"),
    ],
)
def test_dicom_that_is_no_volume_is_refused_by_name(disk, keys, expected):
    disk.series("IM", **keys)
    assert expected in disk.error(labelled=False)


def test_a_slice_whose_header_is_cut_short_is_not_overlooked(disk):
    disk.series("IM")
    disk.path("IM9").write_bytes(disk.path("IM9").read_bytes()[:200])
    assert "IM9: " in disk.error(labelled=False)


def canonical(path):
    """A NIfTI file's first volume as axial slices, by nibabel's own reorientation."""
    image = nibabel.as_closest_canonical(nibabel.load(path))
    return np.asarray(image.dataobj).reshape(*image.shape[:3], -1)[::-1, ::-1, :, 0].T, image.affine


@pytest.mark.parametrize("name", ["enhanced/6_1.dcm", *(f"mosaic/{n}.dcm" for n in range(1, 10))])
def test_public_dicom_matches_dcm2niix(shared, name, tmp_path):
    voxels, affine = canonical(shared.root / f"dicom/{name.partition('/')[0]}-reference.nii")
    record = shared.read(f"dicom/{name}", labelled=False).scans[0]
    assert np.array_equal(record.source.load().pixels[0], voxels)
    record.source.write_outline(voxels > 100, tmp_path)
    outline, placed = canonical(tmp_path / f"{record.name}.nii.gz")
    assert np.array_equal(outline, voxels > 100)
    assert np.allclose(placed, affine, atol=1e-3)


def test_public_multiframe_files_match_their_uncompressed_twin(shared):
    twin = pydicom.dcmread(shared.root / "dicom/multiframe/emri_small.dcm").pixel_array
    scans = shared.read("dicom/multiframe", labelled=False).scans
    assert [np.array_equal(scan.source.load().pixels[0], twin) for scan in scans] == [True] * 5


def test_public_series_matches_itk(shared):
    files = SimpleITK.ImageSeriesReader.GetGDCMSeriesFileNames(str(shared.root / "dicom/series"))
    expected = SimpleITK.DICOMOrient(SimpleITK.ReadImage(files), "LPS")
    assert np.array_equal(shared.pixels("dicom/series")[0], SimpleITK.GetArrayFromImage(expected))


class TextReader(Reader):
    suffixes = (".txt",)

    def read(self, path):
        return Image(np.loadtxt(path))


def test_a_third_party_reader_is_one_small_class(disk, monkeypatch):
    entries = [Entry("text", "reader", "mine", TextReader), Entry("x", "reader", "bad", "absent:X")]
    monkeypatch.setattr(registry(), "entries", [*registry().entries, *entries])
    disk.text("yes/a.txt", "1 2\n3 4\n")
    disk.text("no/b.txt", "4 3\n2 1\n")
    data = disk.read()
    assert data.scans[1].source.load().pixels.tolist() == [[[[1, 2], [3, 4]]]]
    assert data.scans[1].file_type == "txt"
