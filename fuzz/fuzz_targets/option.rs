//! Any YAML as the value of any option: this reaches the readers of flags, URLs, taints and the like at once.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [index, rest @ ..] = bytes else { return };
    let Ok(text) = str::from_utf8(rest) else {
        return;
    };
    let options: Vec<_> = shared::components::table::all().collect();
    let key = options[usize::from(*index) % options.len()].key;
    let nested = key
        .rsplit('.')
        .fold(text.to_owned(), |inner, key| format!("{{{key}: {inner}}}"));
    kubeloom_fuzz::analyse_and_render(&format!(
        "nodes: [{{name: a, address: 192.168.1.10, roles: [control-plane, worker]}}]\n<<: {nested}"
    ));
});
