# What sets RKE2 apart from k3s.

product=rke2
uninstaller_folders='/usr/local/bin /opt/rke2/bin /usr/bin'

standard_services() { echo rke2-server rke2-agent; }
renamed_services() { :; }
static_pods() { processes "$data/" "$@"; }
variable_prefix() { echo RKE2; }
uninstaller_name() { echo rke2-uninstall.sh; }
run_uninstaller() { RKE2_DATA_DIR=$data "$1"; }
storage_folder() { :; }
