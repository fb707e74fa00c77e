use super::*;

fn nodes(text: &str) -> Value {
    read(text).unwrap().rows.iter().map(Row::to_node).collect()
}

fn remarks(text: &str) -> Vec<String> {
    let line = |remark: &Diagnostic| format!("{}: {}", remark.line.unwrap(), remark.message);
    read(text).unwrap().remarks.iter().map(line).collect()
}

#[test]
fn one_table_reads_alike_however_it_was_saved() {
    let expected = json!([
        {"name": "cp1", "address": "10.0.0.1", "roles": ["control-plane", "etcd"]},
        {"name": "w1", "address": "10.0.0.2", "roles": ["worker"]},
    ]);
    for text in [
        "name,address,roles\ncp1,10.0.0.1,\"control-plane,etcd\"\nw1,10.0.0.2,worker",
        "\u{feff}sep=;\r\nRack 4;;\r\n;;\r\nROLE;IP Address;Host name\r\nMaster, etcd;10.0.0.1;cp1\r\n;;\r\nNode;10.0.0.2/24; w1 \r\n",
        "Hostname\tIP\tType\rcp1\t10.0.0.1\tControl Plane + etcd\rw1\t10.0.0.2\tWorker node\r",
        "| Node | IP | Role |\n|---|:--|---|\n| cp1 | `10.0.0.1` | etcd master |\n| w1 | 10.0.0.2 | worker |\n",
        "NAME  STATUS  ROLES  INTERNAL-IP  EXTERNAL-IP  OS-IMAGE\ncp1  Ready  control-plane,etcd  10.0.0.1  <none>  Debian 12\nw1  Ready  <none>  10.0.0.2  <none>  Debian 12\n",
        "cp1\t10.0.0.1\tcontrol-plane, etcd\nw1\t10.0.0.2\tworker\n",
        "10.0.0.1,cp1,master,etcd\n10.0.0.2,w1,worker\n",
    ] {
        assert_eq!(nodes(text), expected, "{text}");
    }
}

#[test]
fn a_column_is_known_by_its_cells_whatever_stands_beside_it() {
    let expected = json!([
        {"name": "node01", "address": "10.0.0.11", "roles": ["control-plane"]},
        {"name": "node02", "address": "10.0.0.12", "roles": ["worker"]},
    ]);
    for text in [
        "1, node01, 10.0.0.11, master\n2, node02, 10.0.0.12, worker\n",
        "rack-a\tnode01\t10.0.0.11\tmaster\nrack-a\tnode02\t10.0.0.12\tworker\n",
        "node01,rack-a,10.0.0.11,master\nnode02,rack-a,10.0.0.12,worker\n",
        "1 rack-a node01 10.0.0.11 master spare\n2 rack-b node02 10.0.0.12 worker\n",
        "Device,LAN IP,Role\nnode01,10.0.0.11,master\nnode02,10.0.0.12,worker\n",
        "Hostname,Mgmt IP,Role\nnode01,10.0.0.11,master\nnode02,10.0.0.12,worker\n",
        "Device  LAN IP  Role\nnode01  10.0.0.11  master\nnode02  10.0.0.12  worker\n",
        "Name,iDRAC IP,Mgmt IP,LAN IP,Role\nnode01,10.8.0.1,10.9.0.1,10.0.0.11,master\nnode02,10.8.0.2,10.9.0.2,10.0.0.12,worker\n",
        "Node,Label text,Address,Net,Type,Use\n1,node01,1 Main St,10.0.0.11,R640,master\n2,node02,1 Main St,10.0.0.12,R640,worker\n",
        "Gerät;Anschrift;Aufgabe\nnode01;10.0.0.11;master\nnode02;10.0.0.12;worker\n",
        "node01,10.0.0.1,10.0.0.11,255.255.255.0,master\nnode02,10.0.0.1,10.0.0.12,255.255.255.0,worker\n",
        "node01,10.0.0.11/24,master\nnode02,10.0.0.12/24,worker\n",
        "node01,10.0.0.11,master,\"2.5 disk\nnode02,10.0.0.12,worker\n",
        "name,ip,role,disk\nnode01,10.0.0.11,master,\"2.5 disk\nnode02,10.0.0.12,worker,\"3.5 disk\n",
        "node01 10.0.0.11 master\n10.0.0.12 node02 worker\n",
        "node01\u{200b}\u{a0}10.0.0.11 master\nnode02 10.0.0.12 worker\n",
    ] {
        assert_eq!(nodes(text), expected, "{text}");
    }
}

#[test]
fn a_guess_that_no_title_bears_out_is_listed_and_can_be_corrected() {
    let text = "Asset,Box,IP,Gateway\nA1,w1,10.0.0.2,10.0.0.1\n";
    let expected = [
        "1: the column `Asset` was left out: a node has no such field",
        "1: the column `Box` was read as each node's name",
        "1: the column `Gateway` was left out: a node has one address of each family",
    ];
    assert_eq!(remarks(text), expected);
    let mut table = Table::read(text).unwrap();
    table.columns.swap(0, 1);
    assert_eq!(HostList::of(&table).rows[0].name.as_deref(), Some("A1"));
}

#[test]
fn further_columns_become_fields_and_options() {
    let text = "name;ip;ipv6;group;pod cidr;labels;taints\nw1;10.0.0.2;fd00::2;gpu;10.244.2.0/24;a=b, c=d;gpu:NoSchedule";
    let expected = json!([{
        "name": "w1", "address": ["10.0.0.2", "fd00::2"], "groups": ["gpu"], "podNet": "10.244.2.0/24",
        "kubelet": {"labels": {"a": "b", "c": "d"}, "taints": ["gpu:NoSchedule"]},
    }]);
    assert_eq!(nodes(text), expected);
}

#[test]
fn what_is_left_out_is_listed_by_line_without_its_cells() {
    let text = "name,ip,role,password\n\nw1,10.0.0.2,printer,\"two\nlines\"\n,,,hunter2\n";
    assert_eq!(nodes(text), json!([{"name": "w1", "address": "10.0.0.2"}]));
    let expected = [
        "1: the column `password` was left out: a node has no such field",
        "3: the role `printer` was left out: the roles are control-plane, worker and etcd",
        "5: this row was left out: it names no host",
    ];
    assert_eq!(remarks(text), expected);
}

#[test]
fn etc_hosts_gives_names_and_addresses_but_no_roles() {
    let text = "# address name\n127.0.0.1\tlocalhost\nff02::1 ip6-allnodes\n10.0.0.1\tmaster.lan master # rack 4, left\n10.0.0.2 w1 w1.lan\nfd00::2 w1\n";
    let expected = json!([
        {"name": "master", "address": "10.0.0.1"},
        {"name": "w1", "address": ["10.0.0.2", "fd00::2"]},
    ]);
    assert_eq!(nodes(text), expected);
    assert_eq!(remarks(text).len(), 2);
}

#[test]
fn machines_txt_tells_workers_by_their_subnets() {
    let text = "10.0.0.1 server.k8s.test server\n10.0.0.2 node-0.k8s.test node-0 10.200.0.0/24\n";
    let expected = json!([
        {"name": "server", "address": "10.0.0.1", "roles": ["control-plane"]},
        {"name": "node-0", "address": "10.0.0.2", "roles": ["worker"], "podNet": "10.200.0.0/24"},
    ]);
    assert_eq!(nodes(text), expected);
}

#[test]
fn other_text_and_overlong_lists_are_refused() {
    for text in [
        "",
        "Give each host a name and an address.\nThen go on.\n",
        "dns: 10.0.0.1\n",
        "a,b\n1,2\n",
    ] {
        assert_eq!(read(text).unwrap_err().code, Code::WrongFile, "{text}");
    }
    assert_eq!(read("name,address\n").unwrap_err().code, Code::MissingValue);
    let long: String = (0..=limits::NODES)
        .map(|n| format!("w{n},10.0.0.1\n"))
        .collect();
    assert_eq!(read(&long).unwrap_err().code, Code::TooLarge);
}
