//! What every system must do alike.
#![allow(clippy::unwrap_used, reason = "tests")]

use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::thread;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use toolbay_os::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_client_writes_while_it_reads_and_gets_all_that_was_flushed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("socket");
    let mut listener = Listener::bind(&path).unwrap();
    let mut client = BlockingStream::connect(&path).unwrap();
    let (mut reader, mut writer) = listener.accept().await.unwrap().unwrap();

    client.set_read_timeout(Some(Duration::from_millis(20)));
    assert_eq!(client.read(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
    client.set_read_timeout(None);
    let mut sender = client.try_clone().unwrap();
    let reading = thread::spawn(move || {
        let mut received = Vec::new();
        client.read_to_end(&mut received).map(|_| received)
    });
    thread::sleep(Duration::from_millis(50));
    sender.write_all(b"?").unwrap();
    assert_eq!(reader.read_u8().await.unwrap(), b'?');

    let answer = vec![7; 1 << 20];
    writer.write_all(&answer).await.unwrap();
    writer.flush().await.unwrap();
    drop((reader, writer));
    assert!(reading.join().unwrap().unwrap() == answer);
}

#[test]
fn a_file_that_is_open_for_a_moment_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = ["old", "new"].map(|name| folder.path().join(name));
    fs::write(&old, "old").unwrap();
    fs::write(&new, "new").unwrap();
    let open = File::open(&old).unwrap();
    let closing = thread::spawn(move || {
        thread::sleep(Duration::from_millis(200));
        drop(open);
    });
    rename(&new, &old).unwrap();
    closing.join().unwrap();
    assert_eq!(fs::read_to_string(old).unwrap(), "new");
}

#[test]
fn a_private_folder_may_lie_deep_and_one_process_locks_it_at_a_time() {
    let top = tempfile::tempdir().unwrap();
    let folder = top.path().join(["a".repeat(100), "b".repeat(100), "c".repeat(100)].join("/"));
    secure_folder(&folder).unwrap();
    let first = lock_file_of(&folder).unwrap();
    first.lock().unwrap();
    assert!(lock_file_of(&folder).unwrap().try_lock().is_err());
    drop(first);
    lock_file_of(&folder).unwrap().try_lock().unwrap();
}

#[test]
fn this_process_is_running_and_is_found_by_its_name() {
    assert!(is_running(std::process::id()));
    let program = std::env::current_exe().unwrap();
    let name = program.file_stem().unwrap();
    assert_eq!(find_program(name, program.parent()).as_ref(), Some(&program));
    assert!(is_program(&program, name.to_str().unwrap()));
}

#[cfg(windows)]
#[test]
fn a_short_name_is_refused_unless_it_is_the_files_only_one() {
    let top = tempfile::tempdir().unwrap();
    let folder = canonical(top.path()).unwrap();
    fs::write(folder.join("copy~1.txt"), "").unwrap();
    assert_eq!(check_spelling(&folder.join("copy~1.txt")), Ok(()));
    assert_eq!(check_spelling(&folder.join("ENV~1")), Err(Unplaceable::ShortName));
    assert_eq!(check_spelling(&folder.join(r"a\..\b")), Err(Unplaceable::NoDrive));
}
