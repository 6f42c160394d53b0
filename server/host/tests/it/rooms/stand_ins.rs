//! A visitor takes a stand-in's seat for good.

use ledger_host::Host;
use ledger_wire::*;

use crate::support::data_folder::*;
use crate::support::*;

fn stand_in(player: &str) -> Hello {
    let mut hello = Hello::join("keep", player);
    hello.stand_in = true;
    hello
}

async fn refusal(host: &Host, hello: Hello) -> Option<CloseCode> {
    with_timeout(connector(host, host.ca_path().unwrap()).connect(hello)).await.unwrap_err().close_code()
}

#[tokio::test]
async fn a_stand_in_is_displaced_before_and_after_a_kill_and_its_ticket_is_void() {
    let text = format!("{}\nencounter Duel\n seats 2 Hero Duelist\n", include_str!("../support/duel.ledger"));
    let mut folder = DataFolder::new();
    folder.catalog = catalog("duel.ledger", &[("duel.ledger", &text)]);
    let host = folder.start();
    let (first, mut second) = (enter(&host, stand_in("one")).await, enter(&host, stand_in("two")).await);
    let [first_back, second_back] = [(&first, "one"), (&second, "two")].map(|(client, name)| {
        let mut hello = stand_in(name);
        hello.resume = client.replica().welcome().unwrap().resume();
        hello
    });
    assert_eq!(refusal(&host, stand_in("three")).await, Some(CloseCode::RoomFull));

    let ada = enter(&host, Hello::join("keep", "Ada")).await;
    assert_eq!((me(&ada), ada.view().fight().unwrap().standing), (me(&second), Standing::Running));
    assert_eq!(end_of(&mut second).await.close_code(), Some(CloseCode::Displaced));
    assert_eq!(refusal(&host, second_back.clone()).await, Some(CloseCode::CannotResume));
    drop(host);

    let host = folder.start();
    assert_eq!(refusal(&host, second_back).await, Some(CloseCode::CannotResume));
    let mut back = come_back(&host, &ada, "Ada").await;
    assert_eq!(me(&back), me(&ada));
    let mut first = enter(&host, first_back).await;
    assert_eq!(me(&enter(&host, Hello::join("keep", "Bo")).await), me(&first));
    assert_eq!(end_of(&mut first).await.close_code(), Some(CloseCode::Displaced));
    assert_in_sync(&mut back).await;
}
