# What sets k3s apart from RKE2.

product=k3s
uninstaller_folders='/usr/local/bin /opt/bin /usr/bin'

standard_services() { echo k3s k3s-agent; }

# Lists the units and OpenRC scripts that run a server or an agent, whatever INSTALL_K3S_NAME made of
# their names. Other units, such as one for snapshots, run k3s too.
renamed_services() {
	grep -ls /k3s /etc/systemd/system/*.service /etc/init.d/* | while IFS= read -r unit; do
		tr -d '\\\n' <"$unit" | grep -qE '/k3s("command_args=")?[[:space:]]*(server|agent)' &&
			basename "$unit" .service
	done
}

static_pods() { :; }
variable_prefix() { echo K3S; }
uninstaller_name() { echo "$service-uninstall.sh"; }
run_uninstaller() { K3S_DATA_DIR=$data "$1"; }
# The folder in the data that holds the volumes of its own storage class.
storage_folder() { echo storage; }
