from leaklab_cli.options import Data, Jobs


def worker(data: Data = None, jobs: Jobs = None) -> None:
    """Join a running platform as one worker.

    It is found through LEAKLAB_DATABASE_URL and LEAKLAB_REDIS_URL, or in the folder of an `up`.
    """
    from leaklab_backend.settings import Settings
    from leaklab_cli.supervisor.folder import DataFolder
    from leaklab_workers.worker import Worker

    DataFolder(data).export_addresses(override=data is not None)
    Worker(Settings.from_environment(), jobs).serve()
