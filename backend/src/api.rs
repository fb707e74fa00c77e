//! The Kubernetes API, through root's kubectl on a control plane.

use crate::{
    failure::{Failure, Outcome},
    fleet::{self, Answer, Fleet},
};
use serde_json::{Value, json};
use shared::{
    cluster::{Host, Settings},
    components::{apiserver, general::BIN_DIR, tools::ROOT_KUBECONFIG},
    render::File,
};

pub struct Api<'a> {
    pub fleet: &'a Fleet<'a>,
    pub host: Host<'a>,
}

impl<'a> Api<'a> {
    /// On the first of these hosts whose API server answers.
    pub fn among(fleet: &'a Fleet, hosts: &[Host<'a>]) -> Option<Self> {
        let servers = hosts.iter().filter(|host| host.get(&apiserver::ENABLE));
        servers
            .map(|&host| Self { fleet, host })
            .find(|api| api.run(&["get", "--raw=/api"]).ok)
    }

    pub fn command(&self, arguments: &[&str]) -> String {
        let kubectl = format!(
            "NO_PROXY='*' {}/kubectl --kubeconfig {ROOT_KUBECONFIG} --cache-dir '' --request-timeout 20s --namespace kube-system",
            self.host.get(&BIN_DIR)
        );
        fleet::command(&kubectl, arguments)
    }

    pub fn run(&self, arguments: &[&str]) -> Answer {
        self.fleet
            .run(&self.host.node.name, &self.command(arguments))
    }

    pub fn must(&self, arguments: &[&str]) -> Outcome<Vec<String>> {
        match self.run(arguments) {
            Answer {
                ok: true, lines, ..
            } => Ok(lines),
            Answer { lines, .. } => Err(Failure::Refused(format!(
                "the API server of {} refuses: {}",
                self.host.node.name,
                lines.join(" ").escape_debug()
            ))),
        }
    }

    /// They travel in a file, in the one folder that no host keeps, and so stay out of every command line.
    pub fn apply(&self, objects: Vec<Value>) -> Outcome {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
        self.fleet.send(
            &self.host.node.name,
            &[File::new("secrets/objects.json", list.to_string())],
        );
        self.must(&[
            "apply",
            "--server-side",
            "--force-conflicts",
            "--validate=false",
            "--filename=secrets/objects.json",
        ])
        .map(drop)
    }

    /// For each object, these fields.
    pub fn table<const N: usize>(
        &self,
        objects: &[&str],
        fields: [&str; N],
    ) -> Outcome<Vec<[String; N]>> {
        let row = fields.map(|field| format!("{{{field}}}")).join(r#"{"\t"}"#);
        let output = format!(r#"--output=jsonpath={{range .items[*]}}{row}{{"\n"}}{{end}}"#);
        let cells = |line: &String| {
            Vec::from_iter(line.split('\t').map(str::to_owned))
                .try_into()
                .ok()
        };
        Ok(self
            .must(&[&["get", &output], objects].concat())?
            .iter()
            .filter_map(cells)
            .collect())
    }
}
