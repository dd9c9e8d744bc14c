"""One worker's attempt at one queued run."""

import contextlib
import functools
import logging

from sqlalchemy.exc import OperationalError

from leaklab.bundle import archive
from leaklab.errors import Cancelled, Interrupted, LeaklabError, RunFailed
from leaklab.lab import NewHost, Provisioning
from leaklab.record import Record
from leaklab.spec import resolve_spec
from leaklab_backend.store import hosts, leases
from leaklab_backend.store.tables import PROVISION
from leaklab_backend.store.uploads import uploaded_files
from leaklab_workers.batch import Dispatch
from leaklab_workers.lab.provisioning import provision
from leaklab_workers.lab.sharing import Helped, Sharing
from leaklab_workers.lab.tenure import Tenure
from leaklab_workers.run import run_spec
from leaklab_workers.targets import Connector, connect, host
from leaklab_workers.targets.host.shell import Shell

log = logging.getLogger(__name__)


def attempt(tenure: Tenure, jobs: int) -> None:
    lease = tenure.lease
    try:
        if lease.helps_with:
            _help(tenure, jobs)
            return
        tenure.note(f"taken by {tenure.site.profile.name}")
        if lease.host or lease.target in tenure.site.profile.resources:
            tenure.wait_until_alone()
        if lease.target == PROVISION:
            _provision(tenure)
        else:
            _experiment(tenure, jobs)
    except Cancelled:
        tenure.end("handed back", lambda session: leases.give_back(session, lease))
    except LeaklabError as error:
        _fail(tenure, error)
    except (MemoryError, OperationalError) as error:
        _fail(tenure, Interrupted(f"the worker met a {type(error).__name__}"))
    except OSError as error:
        _fail(tenure, RunFailed(f"the worker met an error: {error.strerror}"))
    except Exception as error:
        log.exception("unexpected", extra={"run": lease.run_id})
        _fail(tenure, RunFailed(f"an unexpected {type(error).__name__}; see the worker's log"))


def _experiment(tenure: Tenure, jobs: int) -> None:
    sharing = Sharing(tenure)
    record = _run(tenure, jobs, sharing.obtain)
    if sharing.from_others:
        record.result.provenance["jobs_from_other_attempts"] = dict(sharing.from_others)
    bundle = archive([record])
    tenure.end(record.result.reason, lambda s: leases.commit(s, tenure.lease, record, bundle))


def _help(tenure: Tenure, jobs: int) -> None:
    # The run's holder meets any failure for itself, and reports it.
    with contextlib.suppress(Helped, LeaklabError):
        _run(tenure, jobs, Sharing(tenure).contribute)
    tenure.end("", lambda _: True)


def _run(tenure: Tenure, jobs: int, dispatch: Dispatch) -> Record:
    files = uploaded_files(tenure.site.database)
    spec = resolve_spec(tenure.lease.spec, files)
    connector: Connector = connect
    if spec.host:
        connector = functools.partial(host.connect, shell=_shell(tenure, spec.host))
    return run_spec(spec, files, tenure.report, jobs, connector=connector, dispatch=dispatch)


def _provision(tenure: Tenure) -> None:
    lease, name = tenure.lease, tenure.lease.spec["host"]
    abilities = provision(_shell(tenure, name), Provisioning(**lease.spec["request"]), tenure)
    with tenure.site.database.begin() as session:
        hosts.describe_host(session, name, abilities)
    can = ", ".join(abilities["defenses"])
    tenure.end(f"{name} can run {can}", lambda session: leases.finish(session, lease))


def _shell(tenure: Tenure, name: str) -> Shell:
    with tenure.site.database() as session:
        return Shell.registered(NewHost.model_validate(hosts.get_host(session, name)))


def _fail(tenure: Tenure, error: LeaklabError) -> None:
    most = tenure.site.settings.most_attempts
    with contextlib.suppress(RunFailed):  # With no room even for this, its lease runs out.
        tenure.end(str(error), lambda session: leases.fail(session, tenure.lease, error, most))
