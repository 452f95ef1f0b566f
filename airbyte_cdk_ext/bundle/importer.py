"""The code that a bundle starts with. It is copied there, so it imports nothing of ours."""


def install_cdk_ext(package: str, sources: dict[str, str]) -> None:
    """Makes the sources importable as `package`, a name that no other copy of them uses."""
    import importlib.abc
    import importlib.util
    import sys

    files = {
        f"{package}/{path}".removesuffix(".py").removesuffix("/__init__").replace("/", "."): path
        for path in sources
    }

    class Importer(importlib.abc.MetaPathFinder, importlib.abc.InspectLoader):
        def find_spec(self, name, path, target=None):  # type: ignore[no-untyped-def]
            return importlib.util.spec_from_loader(name, self) if name in files else None

        def is_package(self, name: str) -> bool:
            return files[name].endswith("__init__.py")

        def get_source(self, name: str) -> str:
            return sources[files[name]]

        def get_code(self, name):  # type: ignore[no-untyped-def]
            return self.source_to_code(self.get_source(name), f"{package}/{files[name]}")

    if package not in sys.modules:
        sys.meta_path.append(Importer())
        importlib.import_module(package)


def register_module(names: dict[str, object]) -> None:
    """The CDK registers injected code only after running it, but a dataclass looks itself up."""
    import sys

    stand_in = type("Module", (), {})()
    stand_in.__dict__ = names
    sys.modules.setdefault(str(names.get("__name__")), stand_in)
