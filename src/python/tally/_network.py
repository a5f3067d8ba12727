"""The library's tally::Network, through mpi4py. The extension links no MPI, so it serves whichever mpi4py uses."""

from typing import cast

from mpi4py import MPI

MERGES = (  # in the order of tally::Ranks::Merge
    (MPI.FLOAT, MPI.SUM),
    (MPI.DOUBLE, MPI.SUM),
    (MPI.UINT32_T, MPI.SUM),
    (MPI.UINT64_T, MPI.SUM),
    (MPI.INT32_T, MPI.MAX),
    (MPI.INT64_T, MPI.MAX),
)
MOST_MESSAGE_BYTES = 2**30  # MPI counts in int

# A communicator keeps a duplicate under this key, so that tally's messages never match the caller's.
CHANNEL = MPI.Comm.Create_keyval(delete_fn=lambda comm, key, channel: channel.Free())


class Network:
    def __init__(self, comm: MPI.Intracomm, gpu_aware: bool) -> None:
        if comm.Get_attr(CHANNEL) is None:
            comm.Set_attr(CHANNEL, comm.Dup())
        self.comm = cast(MPI.Intracomm, comm.Get_attr(CHANNEL))
        self.rank, self.size, self.gpu_aware = comm.rank, comm.size, bool(gpu_aware)
        self.requests: list[MPI.Request] = []

    def merge(self, data: memoryview, how: int) -> None:
        datatype, op = MERGES[how]
        self.comm.Allreduce(MPI.IN_PLACE, (data, datatype), op)

    def all_to_all(self, sent: memoryview, received: memoryview) -> None:
        self.comm.Alltoall((sent, MPI.INT64_T), (received, MPI.INT64_T))

    def start(self, sends: list[tuple[int, memoryview]], receives: list[tuple[int, memoryview]]) -> None:
        self.requests = [
            post((data[first : first + MOST_MESSAGE_BYTES], MPI.BYTE), rank, 0)
            for post, messages in ((self.comm.Irecv, receives), (self.comm.Isend, sends))
            for rank, data in messages
            for first in range(0, len(data), MOST_MESSAGE_BYTES)
        ]

    def progress(self) -> None:
        if self.requests and MPI.Request.Testall(self.requests):
            self.requests = []

    def finish(self) -> None:
        MPI.Request.Waitall(self.requests)
        self.requests = []
