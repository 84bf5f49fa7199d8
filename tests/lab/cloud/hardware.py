"""The hosts that the fake hypervisor reports."""

NFV_HOSTS = ("nfv-0", "nfv-1", "nfv-2", "nfv-3")
HOSTS = (*NFV_HOSTS, "general-0")
CELLS = 2
SHARED_THREADS, DEDICATED_THREADS = 2, 40  # of a cell
GIB_BY_PAGE_KIB = {4: 32, 2048: 8, 1048576: 96}  # of a cell
VFS = 12  # of a cell, on each physical network
VF_VENDOR = "8086"
VF_PRODUCTS = {"sriov0": "154c", "sriov1": "1889"}
PHYSICAL_NETWORKS = (*VF_PRODUCTS, "dpdk0")
